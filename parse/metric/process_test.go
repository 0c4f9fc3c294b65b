package metric

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ratetop/model/call"
)

// A worker is a process with counters of its own. Its page has no start time if started is 0.
type worker struct {
	started     float64
	ok, refused int64
}

func (w worker) page() string {
	page := fmt.Sprintf("api_requests_total{code=\"200\"} %d\napi_requests_total{code=\"429\"} %d\n", w.ok, w.refused)
	if w.started != 0 {
		page += fmt.Sprintf("process_start_time_seconds %f\n", w.started)
	}
	return page
}

// riseOver scrapes the pages in turn, and adds up the rises after the first.
func riseOver(t *testing.T, pages ...worker) (rise worker, warned bool) {
	t.Helper()
	m := newMeter()
	add := func(out *call.Metrics) {
		if out == nil || out.Totals {
			return
		}
		for _, r := range out.Rises {
			if r.Status == 429 {
				rise.refused += r.Calls
			} else {
				rise.ok += r.Calls
			}
		}
	}
	for _, w := range pages {
		out, err := m.ReadPage(strings.NewReader(w.page()), noon)
		if err != nil {
			t.Fatal(err)
		}
		add(out)
	}
	add(m.Flush(noon))
	return rise, len(m.Describe().Warnings) > 0
}

const anHourAgo, inAMinute = 1_800_000_000 - 3600, 1_800_000_000 + 60

func TestWorkersThatTakeTurnsInventNothing(t *testing.T) {
	for name, workers := range map[string][]worker{
		"forked together":         {{anHourAgo, 1000, 50}, {anHourAgo + 0.02, 990, 20}},
		"four of them":            {{anHourAgo, 900, 5}, {anHourAgo + 0.1, 950, 20}, {anHourAgo + 0.2, 990, 30}, {anHourAgo + 0.3, 20, 0}},
		"started minutes apart":   {{anHourAgo, 1000, 50}, {anHourAgo + 600, 400, 20}},
		"no start time":           {{0, 1000, 50}, {0, 400, 20}},
		"no start time, crossing": {{0, 1000, 0}, {0, 990, 20}},
	} {
		for first := range workers {
			t.Run(fmt.Sprint(name, ", from ", first), func(t *testing.T) {
				const rounds = 10
				var pages []worker
				for i := range rounds * len(workers) {
					w := workers[(first+i)%len(workers)]
					w.ok += 7 * int64(i/len(workers))
					pages = append(pages, w)
				}
				want := worker{ok: 7 * (rounds - 1) * int64(len(workers))}
				got, warned := riseOver(t, pages...)
				lowerBound := strings.HasSuffix(name, "crossing") && got.refused == 0 && got.ok < want.ok
				if got != want && !lowerBound || !warned {
					t.Errorf("got %+v, want %+v; warned: %v", got, want, warned)
				}
			})
		}
	}
}

func TestWorkersThatAnswerAtRandomAreCountedApart(t *testing.T) {
	for seed := range uint64(50) {
		rng := rand.New(rand.NewPCG(seed, 0))
		workers := make([]worker, 2+rng.IntN(5))
		for i := range workers {
			workers[i] = worker{anHourAgo + float64(i)/20, 1000 + rng.Int64N(100), rng.Int64N(50)}
		}
		var pages []worker
		var want worker
		seen := map[int]worker{}
		for range 40 {
			for i := range workers {
				workers[i].ok += rng.Int64N(10)
				workers[i].refused += rng.Int64N(2)
			}
			i := rng.IntN(len(workers))
			if before, ok := seen[i]; ok {
				want.ok += workers[i].ok - before.ok
				want.refused += workers[i].refused - before.refused
			}
			seen[i] = workers[i]
			pages = append(pages, workers[i])
		}
		if got, _ := riseOver(t, pages...); got != want {
			t.Errorf("seed %d: got %+v, want %+v", seed, got, want)
		}
	}
}

func TestOneProcessAtATimeLosesNoCall(t *testing.T) {
	var jittering []worker
	for i := range int64(20) {
		jittering = append(jittering, worker{anHourAgo + float64(i)/100, 10 * i, 0})
	}
	for name, c := range map[string]struct {
		pages []worker
		want  int64
	}{
		"a restart":               {[]worker{{ok: 100}, {ok: 110}, {ok: 4}, {ok: 9}}, 19},
		"from 0":                  {[]worker{{ok: 0}, {ok: 100}, {ok: 4}, {ok: 9}}, 109},
		"passing the old count":   {[]worker{{ok: 100}, {ok: 110}, {ok: 4}, {ok: 90}, {ok: 150}}, 160},
		"two restarts":            {[]worker{{ok: 100}, {ok: 4}, {ok: 9}, {ok: 2}}, 11},
		"a new start time":        {[]worker{{anHourAgo, 5, 0}, {inAMinute, 8, 0}}, 8},
		"a clock that is behind":  {[]worker{{anHourAgo, 5, 0}, {anHourAgo + 60, 8, 0}}, 8},
		"a start time that moves": {jittering, 190},
	} {
		if got, warned := riseOver(t, c.pages...); got.ok != c.want || warned {
			t.Errorf("%s: got %d, want %d; warned: %v", name, got.ok, c.want, warned)
		}
	}
}

func TestTwoScrapesOfWorkersForkedTogetherGiveNoRise(t *testing.T) {
	if got, warned := riseOver(t, worker{anHourAgo, 100, 9}, worker{anHourAgo + 0.1, 90, 7}); got != (worker{}) || !warned {
		t.Errorf("got %+v; warned: %v", got, warned)
	}
}

func TestAWorkerThatRestartsCountsFromZero(t *testing.T) {
	a, b := worker{anHourAgo, 100, 9}, worker{anHourAgo + 0.1, 90, 7}
	if got, _ := riseOver(t, a, b, a, b, worker{inAMinute, 5, 2}, a); got != (worker{0, 5, 2}) {
		t.Errorf("got %+v", got)
	}
}

func TestAHeldRiseCountsOnceTheOldProcessStaysAway(t *testing.T) {
	m := newMeter()
	read(t, m, worker{ok: 100}.page())
	var shown string
	for range restartPages + 1 {
		out, err := m.ReadPage(strings.NewReader(worker{refused: 3}.page()), noon)
		if err != nil {
			t.Fatal(err)
		}
		shown += show(out)
	}
	if shown != "page page 429 throttled 3" || m.Flush(noon) != nil {
		t.Errorf("got %q", shown)
	}
}

func TestAnotherExportersPageInBetweenIsNoRestart(t *testing.T) {
	m := newMeter()
	var shown string
	for _, page := range []string{
		worker{1000, 5, 0}.page(), `b_calls_total{code="200"} 1` + "\nprocess_start_time_seconds 2000", worker{1000, 8, 0}.page(),
	} {
		out, err := m.ReadPage(strings.NewReader(page), noon)
		if err != nil {
			t.Fatal(err)
		}
		shown = show(out)
	}
	if shown != "page page 200 ok 3" {
		t.Errorf("got %q", shown)
	}
}

func TestAFirstBurstOfRefusalsIsNotHeldWhereOneProcessShows(t *testing.T) {
	for name, pages := range map[string][2]worker{
		"a start time":               {{anHourAgo, 1000, 0}, {anHourAgo, 1010, 300}},
		"successes that stand still": {{0, 1000, 0}, {0, 1000, 300}},
	} {
		m := newMeter()
		var refused int64
		for _, w := range pages {
			out, err := m.ReadPage(strings.NewReader(w.page()), noon)
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range out.Rises {
				if r.Status == 429 {
					refused += r.Calls
				}
			}
		}
		if refused != 300 {
			t.Errorf("%s: %d refusals", name, refused)
		}
	}
}
