package rule_test

import (
	"slices"
	"testing"
	"time"

	"ratetop/model/snapshot"
	"ratetop/sources/sim"
	. "ratetop/sources/simtest"
)

const day = 24 * time.Hour

// findingOf plays stories one after the other, each so long after the start of the one before, and returns a rule's
// finding.
func findingOf(t *testing.T, rule string, apart time.Duration, list ...story) (f snapshot.Finding, found bool) {
	t.Helper()
	var log []byte
	for i, s := range list {
		scenario := Vary(s.jobs, s.server, 1)
		scenario.Start = scenario.Start.Add(time.Duration(i) * apart)
		log = append(log, scenario.Log()...)
	}
	all := EngineOf(t, log, list[len(list)-1].options).Snapshot(time.Time{}).Findings
	if i := slices.IndexFunc(all, func(f snapshot.Finding) bool { return f.Rule == rule && f.Key.Name != "spare" }); i >= 0 {
		return all[i], true
	}
	return f, false
}

func TestEarlierDaysNeitherExcuseNorAccuse(t *testing.T) {
	for rule, list := range stories {
		fires := list[0]
		alone, _ := findingOf(t, rule, day, fires)
		for _, quiet := range list {
			if !quiet.silent || quiet.edit != nil || fires.options.JobTimeouts != nil || rule == "cron-pileup" {
				continue // an edit stands for another kind of log, and a second start is a real wake
			}
			past := slices.Repeat([]story{quiet}, 5)
			if f, found := findingOf(t, rule, day, past...); found {
				t.Errorf("%s: five days of %q add up to: %s", rule, quiet.name, f.Summary)
			}
			f, found := findingOf(t, rule, day, append(past, fires)...)
			if !found || !f.Active || f.Severity != alone.Severity || f.Last.Sub(f.First) > time.Hour {
				t.Errorf("%s after five days of %q: %+v", rule, quiet.name, f)
			}
		}
	}
}

func TestAFindingSumsItsEpisodes(t *testing.T) {
	for _, rule := range []string{"throttled", "early-retry", "burst", "endless-retry", "outage", "hidden-consumer"} {
		s := stories[rule][0]
		once, _ := findingOf(t, rule, day, s)
		thrice, _ := findingOf(t, rule, day, s, s, s)
		if thrice.Count != 3*once.Count || !thrice.First.Equal(once.First) || !thrice.Last.Equal(once.Last.Add(2*day)) || len(thrice.Evidence) > 4 {
			t.Errorf("%s: %+v once, %+v thrice", rule, once, thrice)
		}
	}
}

func TestSeverityWhileActiveIsTheLatestEpisodes(t *testing.T) {
	dropping := With(Fast, func(j *sim.Job) { j.Retry = sim.GoOn })
	refused, peaceful := story{jobs: Jobs(dropping, Named("b", dropping))}, story{jobs: Jobs(Calm, Named("b", Calm))}
	if f, _ := findingOf(t, "shared-key", day, refused, peaceful); !f.Active || f.Severity != snapshot.Warning {
		t.Errorf("a day after refusals: %+v", f)
	}
	if f, _ := findingOf(t, "shared-key", day, refused, peaceful, story{jobs: Jobs(Calm)}); f.Active || f.Severity != snapshot.Critical {
		t.Errorf("as history: %+v", f)
	}
}

func TestGoodBehaviourWithNoQuietSpellExcusesNoStorm(t *testing.T) {
	doubling := story{jobs: Jobs(Retrying(sim.Backoff, 200*ms, Calm)), server: unadvised}
	f, found := findingOf(t, "no-backoff", 5*time.Minute, append(slices.Repeat([]story{doubling}, 100), stories["no-backoff"][0])...)
	if !found || !f.Active {
		t.Errorf("%+v", f)
	}
}
