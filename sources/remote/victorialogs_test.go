package remote

import (
	"fmt"
	"hash/maphash"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// fakeStore answers the three forms of query that a store sends.
type fakeStore struct {
	sync.Mutex
	lines []entry
	sent  int
	down  bool
}

func (f *fakeStore) add(at time.Time, message string) {
	f.Lock()
	defer f.Unlock()
	line := fmt.Appendf(nil, `{"_time":%q,"_msg":%q}`, at.UTC().Format(time.RFC3339Nano), message)
	f.lines = append(f.lines, entry{at: at, line: line})
}

func (f *fakeStore) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.Lock()
	defer f.Unlock()
	query := r.FormValue("query")
	if f.down {
		http.Error(w, "cannot parse query ["+query+"]: missing token", http.StatusBadRequest)
		return
	}
	start, _ := time.Parse(time.RFC3339Nano, r.FormValue("start"))
	end, _ := time.Parse(time.RFC3339Nano, r.FormValue("end"))
	found := slices.DeleteFunc(slices.Clone(f.lines), func(e entry) bool { return e.at.Before(start) || !e.at.Before(end) })
	if strings.Contains(query, "| stats") {
		counts := map[int64]int{}
		for _, e := range found {
			counts[e.at.Unix()]++
		}
		for at := range maps.Keys(counts) {
			say(w, "{\"_time\":%q,%q:\"%d\"}\n", time.Unix(at, 0).UTC().Format(time.RFC3339), countField, counts[at])
		}
		return
	}
	if _, limit, ok := strings.Cut(query, " limit "); ok {
		n, _ := strconv.Atoi(limit)
		slices.SortFunc(found, func(a, b entry) int { return a.at.Compare(b.at) })
		found = found[:min(n, len(found))]
	}
	for _, e := range slices.Backward(found) {
		say(w, "%s\n", e.line)
	}
	f.sent += len(found)
}

func (f *fakeStore) want() (lines []string) {
	for _, e := range f.lines {
		lines = append(lines, string(e.line))
	}
	return lines
}

func TestVictoriaLogsPagesInTimeOrder(t *testing.T) {
	f := new(fakeStore)
	for i := range pageLines + 5 {
		f.add(noon.Add(-48*time.Hour), fmt.Sprintf("more than a page at one instant %06d", i))
	}
	for i := range 2 * pageLines {
		f.add(noon.Add(-time.Hour+time.Duration(i/7)*time.Millisecond), "equal lines across the end of a page")
	}
	r := newRig(t)
	r.mustRun(VictoriaLogs(serve(t, f.ServeHTTP), "", r.options(Options{})))
	if !slices.Equal(r.lines, f.want()) {
		t.Errorf("got %d lines, want %d in order", len(r.lines), len(f.lines))
	}
}

func TestVictoriaLogsLiveCountsEachLineOnce(t *testing.T) {
	f := new(fakeStore)
	f.add(noon.Add(-30*time.Minute), "past")
	f.add(noon.Add(-time.Second), "twin")
	r := newRig(t)
	r.stopAt = 400
	r.awake = func(sleeps int) {
		switch sleeps {
		case 2:
			f.add(noon.Add(-time.Second), "twin")
		case 4:
			f.add(r.time().Add(-4*time.Minute), "late")
		case 6:
			f.add(r.time().Add(9*time.Second), "from a fast clock")
		case 30:
			f.add(r.time(), "in an outage of ten minutes")
		}
		f.Lock()
		defer f.Unlock()
		f.down = sleeps >= 20 && sleeps < 320
	}
	r.mustRun(VictoriaLogs(serve(t, f.ServeHTTP), "a[0] token:hunter22", r.options(Options{Pipeline: following})))
	if got, want := slices.Sorted(slices.Values(r.lines)), slices.Sorted(slices.Values(f.want())); !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if f.sent > 3*len(f.lines) {
		t.Errorf("%d lines were fetched for %d", f.sent, len(f.lines))
	}
	if err := fmt.Sprint(r.health[20].Err); err != "HTTP 400 Bad Request: cannot parse query …: missing token" {
		t.Errorf("the outage shows as %q", err)
	}
}

func FuzzEntries(f *testing.F) {
	f.Add(`{"_time":"2027-01-15T08:00:01Z","a":"b"}` + "\n" + `{"_time":"2027-01-15T08:00:00.5Z","ratetop_lines":"3"}`)
	f.Add(`{"_time":1}` + "\n[]\n{")
	seed := maphash.MakeSeed()
	f.Fuzz(func(t *testing.T, reply string) {
		entries, _ := readEntries([]byte(reply), seed)
		for i, e := range entries {
			if i > 0 && e.at.Before(entries[i-1].at) || slices.Contains(e.line, '\n') {
				t.Fatalf("entry %d: %q", i, e.line)
			}
		}
	})
}
