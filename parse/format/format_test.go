package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"ratetop/parse/record"
)

func newScanner(only string) *Scanner {
	fields, _ := record.NewResolver(nil, "")
	return NewScanner(fields, only)
}

func TestEveryFormatReadsItsSampleBeforeItsNeighbours(t *testing.T) {
	for _, f := range formats {
		s, found := newScanner(""), 0
		if f.manual {
			s = newScanner(f.name)
		}
		s.Emit = func(r *record.Record, m *Mention) {
			found++
			throttled := r.Get(record.Status) == "429" || r.TellsOfGate()
			if !throttled || r.Get(record.Method) != "GET" || !strings.HasSuffix(r.Get(record.URL), "/x") || m.Format != f.name && f.name != "table" && f.name != "text" {
				t.Errorf("%s: %+v", f.name, m)
			}
		}
		for line := range strings.SplitSeq(f.sample, "\n") {
			s.Scan(line)
		}
		if found != 1 {
			t.Errorf("%s: %d mentions", f.name, found)
		}
	}
}

func TestEveryTraceReadsItsSample(t *testing.T) {
	for _, list := range [][]trace{traces, outcomes} {
		for _, p := range list {
			s, got := newScanner(""), ""
			s.Emit = func(r *record.Record, m *Mention) { got = m.Format + " " + r.Get(record.Status) }
			s.Scan(p.sample)
			if got != p.name+" 429" {
				t.Errorf("%s: got %q", p.name, got)
			}
		}
	}
}

// described reads a line, and writes out everything that came of it.
func described(s *Scanner, line string) string {
	var out strings.Builder
	s.Emit = func(r *record.Record, m *Mention) {
		fmt.Fprintln(&out, *m, r.Secrets, r.HeadersLogged, r.HeaderText, r.BadStatus)
		if r.Has(record.Duration) {
			fmt.Fprintln(&out, r.Unit)
		}
		for f := record.Time; f <= record.Event; f++ {
			fmt.Fprintf(&out, "%q ", r.Get(f))
		}
		for _, h := range r.Headers {
			fmt.Fprintln(&out, h.Name, h.Value)
		}
	}
	s.Restart("")
	s.Table = nil
	s.Scan(line)
	return out.String()
}

// byMembers returns a scanner that reads its next line member by member, if it can.
func byMembers() *Scanner {
	s := newScanner("")
	s.members.missed = alwaysPlain
	return s
}

func TestMembersInAnyOrderReadAsThePlainWayReadsThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	fields := []string{`"status":429`, `"url":"/x"`, `"name":"sync"`, `"level": 30`, `"headers":{}`, `"res":{"headers":{"retry-after":"5"}}`,
		`"time":1790000000.5`, `"msg":"too many"`, `"n":1e3`, `"key":null`, `"list":[1]`, `"a":`, `"req":{"name":"b","level":1}`}
	read := 0
	for range 3000 {
		rng.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
		line := "{" + strings.Join(fields[:rng.IntN(7)], ",") + "}"
		checkShapes(t, byMembers(), line)
		if byMembers().readMembers(line) {
			read++
		}
	}
	if read < 1000 {
		t.Errorf("only %d lines were read member by member", read)
	}
}

func checkShapes(t *testing.T, taught *Scanner, line string) {
	t.Helper()
	if got, want := described(taught, line), described(newScanner(""), line); got != want {
		t.Fatalf("%s\nby shape: %s\nplainly:  %s", line, got, want)
	}
}

func TestShapesReadWhatThePlainWayReads(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[rng.IntN(len(list))] }
	value := func() string {
		return pick(`200`, `"429"`, `429`, `-1.5`, `1e3`, `null`, `true`, `""`, `"-"`, `"/x?a=1"`, `"한글"`, `"a\"b"`, `"12/40"`, `["5"]`, `[1,2]`, `{}`,
			`"2026-12-25T15:00:00Z"`, `"x","job":"y"`, `1.`, `{"status":403}`, `"nightly"`, `"25/Dec/2026:15:25:45 +0000"`)
	}
	taught := newScanner("")
	for range 20_000 {
		gap := pick("", "", " ")
		line := `{"time":` + gap + value() + `,"status":` + pick(`200`, `429`, value()) + pick("", `,"key":`+value(), `,"duration_ms":`+value(), `,"ts":`+value(), `,"date":`+value()) + `,` + gap + `"url":` + pick(`"/x"`, value()) +
			pick("", `,"headers":{"retry-after":`+value()+`}`, `,"headers":{}`, `,"a_name_longer_than_sixteen_bytes":1`) + `}`
		if rng.IntN(10) == 0 {
			at := rng.IntN(len(line))
			line = line[:at] + pick("", `"`, "}", " ") + line[at+1:]
		}
		checkShapes(t, taught, pick("", "", "web-1 | ")+line)
	}
	if taught.shapes.count == 0 {
		t.Error("no shape was learnt")
	}
}

func FuzzShapes(f *testing.F) {
	f.Add(`{"time":1790000000,"url":"/x","status":429,"headers":{"retry-after":["5"]}}`, `{"time":2,"url":"","status":null,"headers":{"retry-after":["x"]}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		taught := newScanner("")
		described(taught, first)
		checkShapes(t, taught, second)
		checkShapes(t, byMembers(), second)
	})
}

// checkUsualFields reports whether the short way took the line.
func checkUsualFields(t *testing.T, line string) (usual bool) {
	t.Helper()
	reading := func(read func(*Scanner, string) bool) string {
		s := newScanner("")
		s.formats = []format{{read: read}}
		return described(s, line)
	}
	got := reading(func(s *Scanner, line string) bool {
		usual = s.usualFields(line)
		return usual && s.served(line)
	})
	want := reading(func(s *Scanner, line string) bool {
		_, ok := s.commonFields(line)
		return ok && s.served(line)
	})
	if usual && got != want {
		t.Fatalf("%s\nthe short way: %s\nplainly:       %s", line, got, want)
	}
	return usual
}

func TestUsualAccessLinesReadAsThePlainWayReadsThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	pick := func(list ...string) string { return list[rng.IntN(len(list))] }
	usual := 0
	for range 5000 {
		line := fmt.Sprintf(`%s - %s [25/Dec/2026:15:25:45 +0000] "%s %s HTTP/1.1" %s 52 "%s" "%s"%s`,
			pick("192.0.2.1", "::1", "shop.example 192.0.2.1"), pick("-", "mall-a"), pick("GET", "OPTIONS", "get"), pick("/", "/x?a=1", "/a b", "http://h/x"),
			pick("200", "429", "999"), pick("-", "", "https://shop.example/a b"), pick("-", "", "sync/1.4 (linux)"), pick("", " ", " 0.004", ` "-" rt=0.004`))
		for range rng.IntN(3) {
			at := rng.IntN(len(line))
			line = line[:at] + pick("", `"`, `\`, " ", "[", "]") + line[at+rng.IntN(2):]
		}
		if checkUsualFields(t, line[:len(line)-rng.IntN(2)*rng.IntN(len(line))]) {
			usual++
		}
	}
	if usual < 100 {
		t.Errorf("only %d lines went the short way", usual)
	}
}

func FuzzUsualFields(f *testing.F) {
	f.Add(`192.0.2.1 - u [25/Dec/2026:15:25:45 +0000] "GET /x HTTP/1.1" 429 52 "-" "sync/1.4" rt=0.004`)
	f.Fuzz(func(t *testing.T, line string) { checkUsualFields(t, line) })
}
