package assemble_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// ownLines are the ways in which an application logs each of its calls.
var ownLines = map[string]string{
	"context": `[TIME] production.INFO: api call {"method":"GET","url":"https://h.example/orders?QUERY","status":STATUS,"elapsed_ms":5}`,
	"json":    `{"time":"TIME","method":"GET","url":"https://h.example/orders?QUERY","status":STATUS,"duration_ms":5,"msg":"api call"}`,
	"prose":   `TIME INFO sync: GET https://h.example/orders?QUERY STATUS 0.01s`,
	"httpx":   `TIME INFO httpx HTTP Request: GET https://h.example/orders?QUERY "HTTP/1.1 STATUS"`,
}

// An entry is the application's own line about a call, or with a status of 0 the dump of its exception.
type entry struct{ ms, page, status int }

func busyWorkers() (entries []entry) {
	const workers = 40
	for page := range workers {
		entries = append(entries, entry{900 + page, page, 429}, entry{900 + page, 100 + page, 200}, entry{900 + page, 200 + page, 200})
	}
	for page := range workers {
		entries = append(entries, entry{990 + page, page, 0})
	}
	return entries
}

var incidents = map[string][]entry{
	"one refusal":                {{100, 1, 429}, {102, 1, 0}},
	"a dump in the next second":  {{990, 1, 429}, {1030, 1, 0}},
	"a retry in the same second": {{100, 1, 429}, {102, 1, 0}, {300, 1, 429}, {302, 1, 0}},
	"a dump of the last try":     {{100, 1, 429}, {1100, 1, 429}, {3100, 1, 429}, {3102, 1, 0}},
	"two workers":                {{980, 1, 429}, {1010, 2, 429}, {1020, 1, 0}, {1030, 3, 200}, {1040, 2, 0}},
	"busy workers":               busyWorkers(),
}

func TestAnExceptionsDumpAddsNoCall(t *testing.T) {
	data, err := os.ReadFile("testdata/dumps.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, section := range strings.Split("\n"+strings.TrimSpace(string(data)), "\n== ")[1:] {
		framework, dump, _ := strings.Cut(section, "\n")
		t.Run(framework, func(t *testing.T) {
			for _, layout := range []string{time.DateTime, time.DateTime + ".000"} {
				for name, entries := range incidents {
					for style, own := range ownLines {
						log, want := write(entries, own, dump, layout)
						if got := len(read(t, log)); got != want {
							t.Errorf("%s, %s, times like %s: %d calls, want %d", name, style, layout[11:], got, want)
						}
					}
				}
				alone, _ := write([]entry{{100, 1, 0}, {300, 1, 0}, {320, 2, 0}}, "", dump, layout)
				if got := summary(read(t, alone)); strings.Count(got, "429") != 3 || strings.Count(got, ";") != 2 {
					t.Errorf("three dumps alone, times like %s: %s", layout[11:], got)
				}
			}
		})
	}
}

func write(entries []entry, own, dump, layout string) (log string, calls int) {
	var out strings.Builder
	for _, e := range entries {
		text := dump
		if e.status != 0 {
			text = own
			calls++
		}
		at := time.Date(2026, 12, 25, 15, 0, 0, e.ms*1e6, time.UTC)
		fmt.Fprintln(&out, strings.NewReplacer("TIME", at.Format(layout), "QUERY", fmt.Sprint("page=", e.page), "STATUS", fmt.Sprint(e.status)).Replace(text))
	}
	return out.String(), calls
}
