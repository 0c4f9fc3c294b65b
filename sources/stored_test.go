package sources

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// logLines returns n lines that name no job, a step apart.
func logLines(n int, step time.Duration, layout, more string) (lines []string) {
	for i := range n {
		at := start.Add(time.Duration(i) * step).Format(layout)
		lines = append(lines, fmt.Sprintf(`{"time":%q,"url":"https://api.example.com/x?n=%d","status":%d%s}`+"\n", at, i, 200+229*(i%10/9), more))
	}
	return lines
}

const millis = "2006-01-02T15:04:05.000Z07:00"

func joined(pieces ...[]string) []byte { return []byte(strings.Join(slices.Concat(pieces...), "")) }

func folder(t *testing.T, files map[string][]byte) string {
	dir := t.TempDir()
	for name, content := range files {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	return dir
}

func TestACopyOfALogCountsOnce(t *testing.T) {
	const n = 2500
	for _, layout := range []string{millis, time.RFC3339} {
		lines := logLines(n, 130*time.Millisecond, layout, "")
		all := joined(lines)
		cases := map[string]map[string][]byte{
			"whole, twice":       {"app.log": all, "app.log.bak": all, "app (1).log": all},
			"a start":            {"app.log": all, "a.txt": joined(lines[:2000])},
			"an end":             {"app.log": all, "a.txt": joined(lines[1203:])},
			"from inside a line": {"app.log": all, "a.txt": joined(lines[1203:])[60:]},
			"downloads":          {"app.log": joined(lines[:1500]), "b.log": joined(lines[905:2100]), "c.log": joined(lines[1400:])},
			"other line ends":    {"app.log": all, "app - Copy.log": bytes.ReplaceAll(all, []byte("\n"), []byte("\r\n"))},
			"a longer archive":   {"app.log": joined(lines[:100]), "app.log.gz": gzipped(all)},
			"of a rotated log":   {"app.log.1": joined(lines[:1100]), "app.log": joined(lines[1100:]), "backup.log": all},
			"within one file":    {"app.log": joined(lines[:1500], lines[1000:], lines)},
		}
		var prose []string
		for i, line := range logLines(n, 130*time.Millisecond, layout, "") {
			if at := start.Add(time.Duration(i) * 130 * time.Millisecond).Format(layout); i%50 == 7 {
				line = fmt.Sprintf("%s ERROR 429 Client Error: Too Many Requests for url: https://api.example.com/y?n=%d\n", at, i)
			}
			prose = append(prose, line)
		}
		cases["with calls that are assembled late"] = map[string][]byte{"app.log": joined(prose[:2000]), "b.log": joined(prose[700:])}
		if layout == millis {
			errors := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.Contains(line, ":429") })
			cases["its errors"] = map[string][]byte{"app.log": all, "errors.log": joined(errors)}
		}
		for name, files := range cases {
			s := must(Open(Config{Sources: []string{folder(t, files)}}))
			s.pipeline.BlockSize = 9000
			got := must(s.Run(t.Context()))
			if name == "from inside a line" { // the cut line is another text, and may still be read as a call
				got.Total.Calls -= got.Sources[0].Calls
				if got.Sources[0].Calls > 1 {
					t.Errorf("%s: %+v", name, got.Sources[0])
				}
			} else if jobs := got.Keys[0].Jobs; len(jobs) != 1 || jobs[0].Name != "app" {
				t.Errorf("%s, %s: %d jobs, the first %s", layout, name, len(jobs), jobs[0].Name)
			}
			if got.Total.Calls != n || len(got.Notices) == 0 {
				t.Errorf("%s, %s: %d calls, %q", layout, name, got.Total.Calls, got.Notices)
			}
		}
	}
}

func TestLogsThatAreOnlyAlikeAllCount(t *testing.T) {
	lines := logLines(300, time.Second, time.RFC3339, "")
	others := logLines(300, time.Second, time.RFC3339, `,"pid":2`)
	untimed := []byte(strings.Repeat("GET /a 200\nGET /b 200\nGET /c 200\nGET /d 429\n", 5))
	for name, c := range map[string]struct {
		a, b []byte
		want int64
	}{
		"a field that is not read":   {joined(lines), joined(others), 600},
		"the same first lines":       {joined(lines), joined(lines[:100], others[100:]), 600},
		"some of the same seconds":   {joined(lines), joined(lines[:3], lines[10:20]), 313},
		"one line at the rotation":   {joined(lines[:100]), joined(lines[99:]), 301},
		"two runs that log no times": {untimed, untimed, 40},
	} {
		got := finished(t, Config{Sources: []string{folder(t, map[string][]byte{"a.log": c.a, "b.log": c.b})}})
		if got.Total.Calls != c.want || len(got.Notices) > 0 {
			t.Errorf("%s: %d calls, want %d; %q", name, got.Total.Calls, c.want, got.Notices)
		}
	}
	named := []string{"a=" + logFile(t, "a.log", joined(lines)), "b=" + logFile(t, "b.log", joined(lines))}
	if got := finished(t, Config{Sources: named}).Total.Calls; got != 600 {
		t.Errorf("%d calls of two logs that were given different jobs", got)
	}
}

// answers is what a snapshot concludes, without the places of its evidence.
func answers(s *snapshot.Snapshot) []any {
	list := []any{s.Total, s.Late, s.Keys[0].Limits}
	for _, f := range s.Findings {
		list = append(list, f.Summary.String())
	}
	return list
}

func TestStoredInputGivesOneAnswerInAnyOrder(t *testing.T) {
	lines := slices.Collect(strings.Lines(string(busyLog(2000))))
	want := finished(t, Config{Sources: []string{logFile(t, "a.log", joined(lines))}})
	a, b, c := lines[:1000], lines[1000:2000], lines[2000:]
	shuffled := slices.Clone(lines)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(lines), reflect.Swapper(shuffled))
	for name, cfg := range map[string]Config{
		"files":    {Sources: []string{logFile(t, "a.log", joined(c)), logFile(t, "a.log.1", joined(b)), logFile(t, "a.log.2", joined(a))}},
		"joined":   {Sources: []string{logFile(t, "a.log", joined(c, b, a))}},
		"archived": {Sources: []string{logFile(t, "a.log.gz", gzipped(joined(c, a))), logFile(t, "a.log.1", joined(b))}},
		"piped":    {Sources: []string{"-"}, Stdin: bytes.NewReader(joined(c, b, a))},
	} {
		if got := finished(t, cfg); !reflect.DeepEqual(answers(got), answers(want)) {
			t.Errorf("%s: %+v, want %+v", name, answers(got), answers(want))
		}
	}
	got := finished(t, Config{Sources: []string{logFile(t, "a.log", joined(shuffled))}})
	if got.Late != 0 || got.Total.Calls != want.Total.Calls || got.Total.Lost != want.Total.Lost {
		t.Errorf("shuffled: %d late, %+v, want %+v", got.Late, got.Total, want.Total)
	}

	r := follow(t, Config{Sources: []string{logFile(t, "a.log", joined(c, b, a))}})
	if past := must(r.At(t.Context(), want.To)); r.last.Late != 0 || r.last.Total.Calls != want.Total.Calls || past.Late != 0 {
		t.Errorf("followed: %d late of %d, and %d on going back", r.last.Late, r.last.Total.Calls, past.Late)
	}
}

func TestCallsOfOneTimeComeInOneOrderHoweverTheFilesAreGiven(t *testing.T) {
	lines := logLines(40, 100*time.Millisecond, time.RFC3339, "")
	files := map[string][]byte{"a.log.1": joined(lines[:15]), "a.log": joined(lines[15:]), "b.log": joined(logLines(4, time.Second, time.RFC3339, `,"pid":2`))}
	dir := folder(t, files)
	read := func(names []string) (order []string) {
		cfg := Config{OnCalls: func(calls []call.Call) error {
			for _, c := range calls {
				order = append(order, fmt.Sprint(filepath.Base(c.Source), ":", c.Line))
			}
			return nil
		}}
		for _, name := range names {
			cfg.Sources = append(cfg.Sources, filepath.Join(dir, name))
		}
		finished(t, cfg)
		return order
	}
	names := slices.Sorted(maps.Keys(files))
	first := read(names)
	slices.Reverse(names)
	if second := read(names); !slices.Equal(first, second) || slices.Index(first, "a.log.1:15") > slices.Index(first, "a.log:1") {
		t.Errorf("%v, then %v", first, second)
	}
}

func TestSinceFindsAShortRunOfLaterLinesAnywhere(t *testing.T) {
	lines := logLines(40_000, 200*time.Millisecond, millis, "")
	last := len(lines) - 100
	path := logFile(t, "a.log", joined(lines[:10_700], lines[last:], lines[10_700:last-400]))
	for since, want := range map[Moment]int64{{at: start.Add(time.Duration(last) * 200 * time.Millisecond)}: 100, {back: 9900 * time.Millisecond}: 50} {
		if got := finished(t, Config{Sources: []string{path}, Since: since}).Total.Calls; got != want {
			t.Errorf("%+v: %d calls, want %d", since, got, want)
		}
	}
}

func TestAFollowedPipePutsItsBacklogInOrderAndGoesOn(t *testing.T) {
	lines := logLines(12_000, 100*time.Millisecond, millis, "")
	synctest.Test(t, func(t *testing.T) {
		in, out := io.Pipe()
		go func() {
			must(out.Write(joined(lines[1000:11_000], lines[:1000])))
			must(io.WriteString(out, lines[11_000][:20]))
			time.Sleep(time.Second)
			must(out.Write(joined(lines[11_000:])[20:]))
			check(t, out.Close())
		}()
		r := follow(t, Config{Sources: []string{"-"}, Stdin: in})
		if s := r.awaitCalls(len(lines)); s.Late != 0 || s.Sources[0].Malformed != 0 || s.Total.Calls != int64(len(lines)) {
			t.Errorf("%d late of %d: %+v", s.Late, s.Total.Calls, s.Sources)
		}
	})
}

func gzipped(text []byte) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	must(z.Write(text))
	_ = z.Close() // writing to memory cannot fail
	return b.Bytes()
}
