package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/sources/sim"
)

// fleetDay is six malls with a calm job at 09:00 and at 13:00, and one at 11:00 that drops a request after two
// refusals. On the first four malls it has so many workers.
func fleetDay(t *testing.T, day, workers int) string {
	t.Helper()
	return fleetDayOf(t, day, workers, 120)
}

func fleetDayOf(t *testing.T, day, workers, items int) string {
	t.Helper()
	var jobs []sim.Job
	for i := range 6 {
		key := fmt.Sprint("mall-", i)
		push := sim.Job{Name: "push", Key: key, Request: "PUT /products/%d", Items: items, Gap: 500 * time.Millisecond, Start: 2 * time.Hour, Tries: 2}
		if i < 4 && workers > 1 {
			push.Workers, push.Gap = workers, 0
		}
		jobs = append(jobs, push, sim.Job{Name: "sync", Key: key, Request: "GET /orders?offset=%d", Items: 30, Gap: time.Second, Every: 4 * time.Hour, Runs: 2})
	}
	start := time.Date(2026, 11, day, 9, 0, 7, 0, time.UTC)
	return writeFile(t, "day.log", string(sim.Scenario{Jobs: jobs, Start: start, Seed: uint64(day), Server: sim.Server{Wait: time.Second}}.Log()))
}

func decoded[T any](t *testing.T, args ...string) (v T) {
	t.Helper()
	out := run("", append(args, "-o", "json", "--tz", "UTC")...)
	if err := json.Unmarshal([]byte(out.stdout), &v); err != nil {
		t.Fatal(err, out.stderr)
	}
	return v
}

type groupReport struct {
	Rule       string
	Jobs, Keys []string
	Count      int64
}

func TestAFleetIsToldInGroups(t *testing.T) {
	t.Parallel()
	log := fleetDay(t, 10, 8)
	r := decoded[struct {
		jsonReport
		Groups []groupReport
		Jobs   []struct {
			stats
			Job  string
			Keys int
		}
	}](t, "report", log)
	bursts := slices.DeleteFunc(slices.Clone(r.Groups), func(g groupReport) bool { return g.Rule != "burst" })
	if len(bursts) != 1 || len(bursts[0].Keys) != 4 || !slices.Equal(bursts[0].Jobs, []string{"push"}) || r.Groups[0].Rule != "throttled" {
		t.Errorf("groups: %+v", r.Groups)
	}
	members := 0
	for _, g := range r.Groups {
		members += len(g.Keys)
	}
	if members != len(r.Findings) {
		t.Errorf("%d findings, but %d in groups", len(r.Findings), members)
	}

	push := r.Jobs[0]
	lost := 6*120 - push.Status["200"]
	if push.Job != "push" || push.Keys != 6 || lost == 0 || *push.Lost != lost {
		t.Errorf("%d were lost: %+v", lost, push)
	}
	if listed := strings.Count(run("", "events", "--lost", log).stdout, `"status":429`); int64(listed) != lost {
		t.Errorf("events --lost lists %d of %d", listed, lost)
	}
	if short, all := run("", "report", log).stdout, run("", "report", "--all", log).stdout; !strings.Contains(short, "burst on 4 keys") || strings.Count(all, "burst on mall-") != 4 {
		t.Errorf("%s\n%s", short, all)
	}
	if text := run("", "report", "-o", "markdown", log).stdout; !strings.Contains(text, " and 3 more |") {
		t.Errorf("the timeline has no one incident on four keys:\n%s", text)
	}
}

func TestEventsAtDifferentTimesAreDifferentGroups(t *testing.T) {
	t.Parallel()
	r := decoded[struct{ Groups []groupReport }](t, "report", fleetDay(t, 10, 8), writeFile(t, "other.log", strings.ReplaceAll(readFile(t, fleetDay(t, 11, 8)), "mall-", "shop-")))
	if bursts := slices.DeleteFunc(r.Groups, func(g groupReport) bool { return g.Rule != "burst" }); len(bursts) != 2 {
		t.Errorf("%+v", bursts)
	}
}

func TestHeadroomShowsEachHoursPeak(t *testing.T) {
	t.Parallel()
	log := fleetDay(t, 10, 8)
	h := decoded[struct {
		Quietest []string
		Keys     []struct {
			Key    string
			Limits []struct {
				Name  string
				Peaks []struct {
					At    string
					Share float64
				}
			}
		}
	}](t, "headroom", log)
	tightest, loosest := h.Keys[0].Limits[0], h.Keys[5].Limits[0]
	if len(tightest.Peaks) != 3 || tightest.Peaks[1].At != "2026-11-10T11:00:00Z" || tightest.Peaks[1].Share != 1 || tightest.Peaks[0].Share > 0.1 {
		t.Errorf("10:00 and 12:00 are unknown, and 11:00 is full: %+v", tightest)
	}
	if loosest.Peaks[1].Share > 0.1 || len(h.Quietest) != 1 || strings.Contains(h.Quietest[0], "T11") {
		t.Errorf("%+v, quietest %v", loosest, h.Quietest)
	}
	for format, want := range map[string]string{"text": "····????!!!!????····", "markdown": "!!!!", "html": `class="cell heat6"`} {
		if got := run("", "headroom", "-o", format, "--tz", "UTC", log).stdout; !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
	// India's hours begin at half past, and a day on the clock at its midnight.
	for step, want := range map[string]string{"1h": "2026-11-10T08:30:00Z", "1d": "2026-11-09T18:30:00Z"} {
		if got := run("", "headroom", "-o", "json", "--tz", "Asia/Kolkata", "--step", step, log).stdout; !strings.Contains(got, `"peaks":[{"at":"`+want) {
			t.Errorf("%s: %s", step, got)
		}
	}
}

func TestCompareJudgesEachJob(t *testing.T) {
	t.Parallel()
	bad, fixed := fleetDay(t, 10, 8), fleetDay(t, 11, 1)
	type result struct {
		Verdict   string
		Jobs      []struct{ Job, Verdict string }
		Gone, New []groupReport
	}
	for _, args := range [][]string{{bad, fixed}, {"--at", "2026-11-11", bad, fixed}} {
		r := decoded[result](t, append([]string{"compare"}, args...)...)
		if got := fmt.Sprint(r.Verdict, r.Jobs); got != "better[{push better} {sync same}]" || len(r.Gone) == 0 || len(r.New) > 0 {
			t.Errorf("%v: %+v", args, r)
		}
	}
	for want, pair := range map[string][2]string{"worse for push": {fixed, bad}, "the same": {bad, bad}, "as far as": {bad, fleetDay(t, 12, 8)}} {
		for _, format := range []string{"text", "markdown", "html"} {
			out := run("", "compare", "--fail-on", "worse", "-o", format, pair[0], pair[1])
			if !strings.Contains(out.stdout, want) || (out.code == 1) != (pair[0] == fixed) {
				t.Errorf("want %q, got exit %d:\n%s", want, out.code, out.stdout)
			}
		}
	}
}

func TestWhatIfPlansForMoreWorkAndAnotherLimit(t *testing.T) {
	t.Parallel()
	type plan struct {
		Replayed  struct{ Throttled int64 }
		Predicted struct {
			Throttled int64
			Refused   []struct{ Key, Job string }
		}
	}
	bad, calm := fleetDay(t, 10, 8), fleetDay(t, 11, 1)
	really := reportOf(t, "", fleetDayOf(t, 10, 8, 180)).Total.Throttled
	if p := decoded[plan](t, "whatif", "--scale", "push=1.5", bad); !within(float64(p.Predicted.Throttled)/float64(really), 0.75, 1.25) {
		t.Errorf("%+v, but really %d", p, really)
	}
	if p := decoded[plan](t, "whatif", "--try-limit", "bucket=120/60s", bad); p.Predicted.Throttled != 0 || p.Replayed.Throttled == 0 {
		t.Errorf("%+v", p)
	}
	if p := decoded[plan](t, "whatif", "--try-limit", "mall-2:window=70/1m", calm); fmt.Sprint(p.Predicted.Refused) != "[{mall-2 push}]" {
		t.Errorf("%+v", p)
	}
}

func TestPlansThatCannotBeMadeSayWhy(t *testing.T) {
	t.Parallel()
	log, empty := fleetDay(t, 10, 1), writeFile(t, "empty.log", "")
	other := writeFile(t, "other.log", strings.NewReplacer("mall-", "shop-", "push", "a", "sync", "b").Replace(readFile(t, log)))
	for want, args := range map[string][]string{
		"no key and no job in common": {"compare", log, other},
		"no call after":               {"compare", log, empty},
		"give two sources":            {"compare", log},
		"too many cells":              {"headroom", "--step", "1s", log},
		"want a second or more":       {"headroom", "--step", "0", log},
		`no job "nobody"`:             {"whatif", "--scale", "nobody=2", log},
		"less than one call costs":    {"whatif", "--try-limit", "bucket=0.5/1s", log},
		"no key, host or model":       {"whatif", "--try-limit", "nobody:bucket=5/1s", log},
		"needs a window":              {"whatif", "--try-limit", "new=5", log},
	} {
		if out := run("", args...); out.code != 2 || !strings.Contains(out.stderr, want) {
			t.Errorf("%v: exit %d: %s", args, out.code, out.stderr)
		}
	}
}

// replies is a log of one job's calls, a second apart and each to another order.
func replies(statuses ...int) (log string) {
	for i, status := range statuses {
		log += fmt.Sprintf(`{"time":%d.5,"job":"sync","key":"k","url":"/orders/%d","status":%d}`+"\n", 1_790_000_000+i, 1000+i, status)
	}
	return log
}

func TestARefusalAtTheEndIsPendingUnlessTheProgramHasEnded(t *testing.T) {
	t.Parallel()
	log := replies(200, 200, 429, 429, 200)
	const first, last = `{"hook_loaded":"node 20"}` + "\n", `{"program_ended":true}` + "\n"
	for name, c := range map[string]struct {
		log  string
		lost int
	}{
		"a log": {log, 0}, "a program that still runs": {first + log, 0}, "a child that outlives it": {first + last + log, 0},
		"one that has ended": {first + log + last, 2}, "saved on Windows": {"\ufeff" + strings.ReplaceAll(first+log+last+"\n", "\n", "\r\n"), 2},
	} {
		path := writeFile(t, "calls.jsonl", c.log)
		listed, summary := run("", "events", "--lost", path), run("", "report", path).stdout
		pending := strings.Contains(listed.stderr, "2 refused requests with no retry yet") && strings.Contains(summary, "2 requests with no retry yet")
		if strings.Count(listed.stdout, "\n") != c.lost || pending != (c.lost == 0) || strings.Contains(summary, "2 requests lost") == pending {
			t.Errorf("%s: %+v\n%s", name, listed, summary)
		}
		if again := run(run("", "events", path).stdout, "events", "--lost", "-"); strings.Count(again.stdout, "\n") != c.lost {
			t.Errorf("%s, from its events: %+v", name, again)
		}
	}
	if advice := run(first+log, "inspect", "-").stdout; strings.Contains(advice, "unlocks") || strings.Contains(advice, "ratetop run") {
		t.Errorf("a capture is asked for more:\n%s", advice)
	}
}

func TestAJobThatNowFailsOtherwiseIsWorse(t *testing.T) {
	t.Parallel()
	before := writeFile(t, "before.log", replies(slices.Repeat([]int{200, 429}, 50)...))
	for status, want := range map[int]string{200: "better for sync", 401: "worse for sync", 503: "worse for sync"} {
		out := run("", "compare", "--fail-on", "worse", before, writeFile(t, "after.log", replies(slices.Repeat([]int{status}, 100)...)))
		if !strings.Contains(out.stdout, want) || (out.code == 0) != (status == 200) {
			t.Errorf("%d: exit %d\n%s", status, out.code, out.stdout)
		}
	}
}

func TestAFullStepIsNeverCalledQuiet(t *testing.T) {
	t.Parallel()
	out := run(replies(200, 200, 200, 429), "headroom", "--limit", "window=1/1m", "--step", "2s", "-").stdout
	if !strings.Contains(out, "No step has room") {
		t.Error(out)
	}
}
