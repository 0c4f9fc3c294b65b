package cli

import (
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/sources/sim"
)

type limitReport struct {
	Name, Model, Basis string
	Limit, Used, Peak  float64
	Window             float64 `json:"window_s"`
	Learned            *struct{ Confidence string }
}

type trueLimit struct {
	Limit float64
	Rate  float64 `json:"rate_per_s"`
}

func (l limitReport) rateWithin(want trueLimit, share float64) bool {
	return want.Rate == 0 && l.Window == 0 || math.Abs(l.Limit/l.Window/want.Rate-1) <= share
}

func (l limitReport) is(want trueLimit) bool {
	return l.rateWithin(want, 0.05) && math.Abs(l.Limit-want.Limit) <= max(2, 0.15*want.Limit)
}

func TestRealLimitersAreLearned(t *testing.T) {
	t.Parallel()
	var truth map[string]struct {
		Calls, Throttled int64
		Limits           []trueLimit
		GoodClient       bool `json:"good_client"`
	}
	if err := json.Unmarshal([]byte(readFile(t, testdata+"limiters/truth.json")), &truth); err != nil {
		t.Fatal(err)
	}
	limited, missed := 0, []string{}
	for name, want := range truth {
		got := reportOf(t, "", testdata+"limiters/"+name+".gz")
		if got.Total.Calls != want.Calls || got.Total.Throttled != want.Throttled {
			t.Errorf("%s: %d calls and %d refused, want %d and %d", name, got.Total.Calls, got.Total.Throttled, want.Calls, want.Throttled)
		}
		limits := got.Keys[0].Limits
		for _, l := range limits {
			if l.Learned != nil && l.Learned.Confidence == "high" && !slices.ContainsFunc(want.Limits, func(w trueLimit) bool { return l.rateWithin(w, 0.15) }) {
				t.Errorf("%s: sure of %+v, but the limits are %+v", name, l, want.Limits)
			}
		}
		limited += min(len(want.Limits), 1)
		if slices.ContainsFunc(want.Limits, func(w trueLimit) bool {
			return !slices.ContainsFunc(limits, func(l limitReport) bool { return l.is(w) })
		}) {
			missed = append(missed, name)
		}
		for _, f := range got.Findings {
			alarm := slices.Contains([]string{"early-retry", "no-backoff", "endless-retry", "hidden-consumer", "overload-as-429", "outage"}, f.Rule)
			if alarm && want.GoodClient {
				t.Errorf("%s: false alarm: %s", name, f.Summary)
			}
			if f.Rule == "throttled" && len(limits) == 0 && got.Keys[0].ThrottledBy["unknown"] > 0 && !strings.Contains(f.Detail, "No limit") {
				t.Errorf("%s: no word of why nothing was learned: %s", name, f.Summary)
			}
		}
	}
	if 100*len(missed) > 15*limited {
		t.Errorf("missed %d of %d: %v", len(missed), limited, missed)
	}
}

func TestInspectPrintsWhatPinsALearnedLimit(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"nginx-503-urllib3", "nginx-conn-axios", "haproxy-10s-axios", "flexible-backoff"} {
		log := testdata + "limiters/" + name + ".server.log.gz"
		learned := reportOf(t, "", log).Keys[0]
		pin := regexp.MustCompile(`(?s)--limit (\S+)\n.*?(\[\[limit]].*?)\n\n`).FindStringSubmatch(run("", "inspect", log).stdout)
		if pin == nil {
			t.Fatalf("%s: inspect pins nothing", name)
		}
		for _, flags := range [][]string{{"--no-learn", "--limit", pin[1]}, {"--config", writeFile(t, "ratetop.toml", "no_learn = true\n"+pin[2])}} {
			pinned := reportOf(t, "", append(flags, log)...).Keys[0]
			if l := pinned.Limits; len(l) != 1 || l[0].Learned != nil || l[0].Limit != learned.Limits[0].Limit || pinned.Throttled != learned.Throttled {
				t.Errorf("%s %v: %d refused by %+v, but %d by %+v when learned", name, flags, pinned.Throttled, l, learned.Throttled, learned.Limits)
			}
		}
		if limits := reportOf(t, "", "--no-learn", log).Keys[0].Limits; len(limits) > 0 {
			t.Errorf("%s: --no-learn gave %+v", name, limits)
		}
	}
}

// silentAPI is bursts against a bucket of 13 that no header tells of, after so many calm calls on another key.
func silentAPI(calm int, drainPerSecond float64, start time.Time) string {
	const ms = time.Millisecond
	api := sim.Silent{Host: "api.example", Capacity: 13, DrainPerSecond: drainPerSecond}
	bursts := sim.Job{
		Name: "tracking", Key: "k", Request: "GET /parcels?page=%d", Items: 150, Workers: 3, Gap: 10 * ms, Retry: sim.Backoff, Pause: 300 * ms,
		Start: time.Duration(calm) * 11 * ms, Every: 2 * time.Minute, Runs: 3,
	}
	few := bursts
	few.Key, few.Items, few.Runs = "sibling", 22, 1
	return string(sim.Scenario{
		Start: start, Seed: 1,
		Server: sim.Server{Silent: map[string]sim.Silent{"k": api, "sibling": api, "calm": {Host: "other.example", Capacity: 1e6, DrainPerSecond: 1e6}}},
		Jobs:   []sim.Job{bursts, few, {Name: "calm", Key: "calm", Request: "GET /a", Items: calm, Latency: 5 * ms, Gap: 5 * ms}},
	}.Log())
}

func keyNamed(r jsonReport, name string) keyReport {
	return r.Keys[slices.IndexFunc(r.Keys, func(k keyReport) bool { return k.Key == name })]
}

func TestALimitLearnedLateAppliesToEarlierCalls(t *testing.T) {
	t.Parallel()
	log := silentAPI(70_000, 7, time.Unix(1_790_000_000, 0))
	file, pipe := reportOf(t, "", writeFile(t, "app.log", log)), reportOf(t, log, "-")
	for _, r := range []jsonReport{file, pipe} {
		for name, confidence := range map[string]string{"k": "high", "sibling": "low"} {
			k := keyNamed(r, name)
			if len(k.Limits) != 1 || !k.Limits[0].is(trueLimit{13, 7}) || k.Limits[0].Learned.Confidence != confidence || k.ThrottledBy["bucket"] != k.Throttled {
				t.Errorf("%s: %+v refused %v of %d", name, k.Limits, k.ThrottledBy, k.Throttled)
			}
		}
	}
	if !slices.ContainsFunc(file.Findings, func(f finding) bool { return f.Rule == "burst" && f.Key == "k" }) {
		t.Errorf("the rules did not know the limit from the first line: %+v", file.Findings)
	}
}

func TestALimitThatChangesIsFollowed(t *testing.T) {
	t.Parallel()
	start := time.Unix(1_790_000_000, 0)
	log := silentAPI(1, 7, start) + silentAPI(70_000, 3, start.Add(time.Hour))
	if k := keyNamed(reportOf(t, log, "-"), "k"); len(k.Limits) != 1 || !k.Limits[0].is(trueLimit{13, 3}) {
		t.Errorf("got %+v, want the later bucket", k.Limits)
	}
}
