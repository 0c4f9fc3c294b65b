package export

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/parse"
	"ratetop/sources/sim"
)

// A watcher scrapes as Prometheus does, and fails if a counter falls.
type watcher struct {
	*exporter
	values map[string]float64
	rise   map[string]float64 // by metric
}

func watch(t *testing.T) *watcher {
	return &watcher{start(t), map[string]float64{}, map[string]float64{}}
}

// scrape returns the page of a snapshot, which must account for every call once.
func (w *watcher) scrape(s *snapshot.Snapshot) (page string) {
	var calls int64
	w.snapshot.Store(s)
	page = w.wholePage()
	for line := range strings.Lines(page) {
		cut := strings.LastIndexByte(line, ' ')
		series := line[:cut]
		name, _, _ := strings.Cut(series, "{")
		value, _ := strconv.ParseFloat(strings.TrimSpace(line[cut:]), 64)
		if name == "ratetop_calls_total" || name == "ratetop_unlisted_calls" {
			calls += int64(value)
		}
		if strings.HasPrefix(name, "ratetop_") && strings.HasSuffix(name, "_total") {
			if value < w.values[series] {
				w.t.Errorf("%s fell from %v to %v", series, w.values[series], value)
			}
			w.rise[name] += value - w.values[series]
			w.values[series] = value
		}
	}
	if want := float64(s.Total.Calls); calls != s.Total.Calls || w.rise["ratetop_calls_total"] != want || w.rise["ratetop_endpoint_calls_total"] != want {
		w.t.Fatalf("%d calls on the page, and rises of %v, for %v", calls, w.rise, want)
	}
	return page
}

func TestStaleKeysAndRowsMakeWay(t *testing.T) {
	w, meter := watch(t), newMeter(t)
	// The last hour's tokens are the first's again.
	for hour, generation := range []int{0, 1, 2, 3, 0} {
		now := noon.Add(time.Duration(hour) * time.Hour)
		var calls []call.Call
		for i := range maxKeys - 100 {
			for j := range 6 {
				c := newCall(fmt.Sprintf("key-%d-%d", generation, i), fmt.Sprint("job", j), fmt.Sprintf("GET /%c", 'a'+j), 429)
				c.Time = call.InstantOf(now)
				calls = append(calls, c)
			}
		}
		w.Add(calls)
		w.Finish()
		page := w.scrape(w.Snapshot(now))
		if rise := readBack(t, meter, page).Total.Calls; rise != int64(len(calls)) {
			t.Errorf("hour %d: a rise of %d is read back for %d calls", hour, rise, len(calls))
		}
		blocked, keys := strings.Count(page, `state="blocked"`), strings.Count(page, "\nratetop_key_state")
		if blocked != maxKeys-100 || keys > 2*maxKeys || strings.Contains(page, snapshot.Overflow) || strings.Count(page, "\nratetop_calls_total") > 2*maxRows {
			t.Errorf("hour %d: %d blocked of %d keys; overflow: %v", hour, blocked, keys, strings.Contains(page, snapshot.Overflow))
		}
	}
}

func TestStaleSourcesMakeWay(t *testing.T) {
	e := start(t)
	s := e.publish()
	for i := range 3 * maxSources {
		now := noon.Add(time.Duration(i) * time.Hour)
		s.Now, s.Sources = now, append(s.Sources, snapshot.Source{Name: fmt.Sprint(i, ".log"), Kind: snapshot.FileSource, Last: now})
	}
	page := e.page()
	if n := strings.Count(page, "\nratetop_source_up"); n != maxSources || !strings.Contains(page, fmt.Sprint(`"`, 3*maxSources-1, ".log")) {
		t.Errorf("%d sources, or not the latest", n)
	}
}

func TestCallsThatAreJudgedAgainAreNotCountedAgain(t *testing.T) {
	job := sim.Job{Name: "a", Key: "k", Token: "Example0000000000000001", Request: "GET /orders?offset=%d", Items: 70, Workers: 1, Gap: 450 * time.Millisecond}
	other := job
	other.Name, other.Token = "b", "Example0000000000000002"
	log := sim.Scenario{Start: noon, Seed: 1, Server: sim.Server{Mall: "m"}, Jobs: []sim.Job{job, other}}.Log()
	p, err := parse.New(parse.Options{})
	if err != nil {
		t.Fatal(err)
	}
	block, _ := p.NewSplitter(parse.Source{}).Next(strings.NewReader(string(log)), len(log))
	p.NewWorker().Parse(block)
	assembler := p.NewAssembler()
	tokens := append([]call.Call(nil), assembler.Assemble(block)...)
	tokens = append(tokens, assembler.Flush(noon)...)

	var unavailable []call.Call // 20 calls are accepted in each minute
	for minute := range 20 {
		for i := range 30 + minute%7 {
			c := newCall("a", "sync", "GET /x", 200)
			if i >= 20 {
				c = newCall("a", "sync", "GET /x", 503)
			}
			c.Time = call.InstantOf(noon.Add(time.Duration(minute)*time.Minute + time.Duration(i*(700+minute*40))*time.Millisecond))
			unavailable = append(unavailable, c)
		}
	}
	for name, calls := range map[string][]call.Call{"two credentials are one key": tokens, "503s are refusals": unavailable} {
		t.Run(name, func(t *testing.T) {
			w := watch(t)
			w.Add(calls[:len(calls)-5])
			before := w.Snapshot(time.Time{})
			w.scrape(before)
			w.Add(calls[len(calls)-5:])
			w.Finish()
			after := w.Snapshot(time.Time{})
			w.scrape(after)
			if len(after.Keys) == len(before.Keys) && after.Total.Throttled <= before.Total.Throttled+5 {
				t.Errorf("nothing was learned: %d keys, %d refusals", len(after.Keys), after.Total.Throttled)
			}
		})
	}
}

func TestKeysThatTheEngineLetsGoAreNotCountedAgain(t *testing.T) {
	w := watch(t)
	key := func(name string, calls int64, first time.Duration) *snapshot.Key {
		stats := snapshot.Stats{Calls: calls, Status: []snapshot.StatusCount{{Status: 200, Class: call.OK, Count: calls}}}
		row := []snapshot.Row{{Name: "sync", Stats: stats}}
		if name == snapshot.Overflow {
			row[0].Name = name
		}
		return &snapshot.Key{KeyID: call.KeyID{Name: name}, First: noon.Add(first), Last: noon.Add(first), Stats: stats, Jobs: row, Endpoints: row}
	}
	c := newCounters()
	for i, keys := range [][]*snapshot.Key{
		{key("gone", 5, 0), key("returns", 7, 0), key("stays", 1, 0)},
		{key(snapshot.Overflow, 5+7, 0), key("returns", 2, time.Hour), key("stays", 1, 0)},
		{key(snapshot.Overflow, 5+7+3, 0), key("returns", 2, time.Hour), key("stays", 4, 0)},
	} {
		s := &snapshot.Snapshot{Now: noon.Add(time.Duration(i) * time.Hour), Keys: keys}
		for _, k := range keys {
			s.Total.Calls += k.Calls
		}
		w.scrape(s)
		c.update(s, keys)
	}
	if len(c.seen) != 3 || len(c.jobs.rows) != 3 {
		t.Errorf("%d keys and %d rows are held, for 3", len(c.seen), len(c.jobs.rows))
	}
}
