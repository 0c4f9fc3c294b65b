package cli

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"
)

// formats writes the pile-up as JSON, CSV and text, each as a header and its records.
func formats(t *testing.T) map[string][]string {
	t.Helper()
	all := map[string][]string{"json": {""}, "text": {""}, "csv": {"time,job,key,method,url,status,duration_ms,retry_after,call_limit\n"}}
	for line := range strings.Lines(readFile(t, pileup)) {
		var c struct {
			Time, Job, Key, Method, URL string
			Status                      int
			Duration                    int `json:"duration_ms"`
			Headers                     map[string]string
		}
		if err := json.Unmarshal([]byte(line), &c); err != nil {
			t.Fatal(err)
		}
		var row strings.Builder
		wait, fill := c.Headers["retry-after"], c.Headers["x-api-call-limit"]
		_ = csv.NewWriter(&row).WriteAll([][]string{{c.Time, c.Job, c.Key, c.Method, c.URL, fmt.Sprint(c.Status), fmt.Sprint(c.Duration), wait, fill}})
		all["json"], all["csv"] = append(all["json"], line), append(all["csv"], row.String())
		all["text"] = append(all["text"], fmt.Sprintf("%s INFO 호출 job=%s key=%s method=%s url=%s status=%d duration_ms=%d retry_after=%s call_limit=%s\n",
			c.Time, c.Job, c.Key, c.Method, c.URL, c.Status, c.Duration, wait, fill))
	}
	return all
}

func encoded(e encoding.Encoding) func(string) string {
	return func(s string) string {
		out, _ := e.NewEncoder().String(s)
		return out
	}
}

func compressed(open func(io.Writer) io.WriteCloser) func(string) string {
	return func(s string) string {
		var b bytes.Buffer
		w := open(&b)
		_, _ = io.WriteString(w, s)
		_ = w.Close()
		return b.String()
	}
}

var (
	gzipped = compressed(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
	stamps  = regexp.MustCompile(`2026-04-03T[\d:.]+\+09:00`)
)

func dated(write func(time.Time) string) func(string) string {
	return func(s string) string {
		return stamps.ReplaceAllStringFunc(s, func(stamp string) string {
			t, _ := time.Parse(time.RFC3339, stamp)
			return write(t)
		})
	}
}

func laidOut(layout string) func(string) string {
	return dated(func(t time.Time) string { return t.UTC().Format(layout) })
}

func figures(r jsonReport) jsonReport {
	r.Input = jsonReport{}.Input
	return r
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	whole := map[string]func(string) string{
		"CRLF":             strings.NewReplacer("\n", "\r\n").Replace,
		"CR":               strings.NewReplacer("\n", "\r").Replace,
		"BOM":              encoded(unicode.UTF8BOM),
		"UTF-16 LE":        encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 BE":        encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
		"euc-kr":           encoded(korean.EUCKR),
		"gzip":             gzipped,
		"zstd":             compressed(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z }),
		"no final newline": strings.TrimSpace,
		"title":            func(s string) string { return "API calls, April\n\n" + s },
		"blank rows":       strings.NewReplacer("\n", "\n\n").Replace,
		"upper-case names": strings.NewReplacer("status", "Status", "duration_ms", "DURATION_MS", "job", "Job", "retry-after", "Retry-After").Replace,
		"quoted numbers": func(s string) string {
			return regexp.MustCompile(`(":|status=|,)(\d+)([, ])`).ReplaceAllString(s, `$1"$2"$3`)
		},
		"zoneless time": laidOut("2006-01-02 15:04:05.000"),
		"slashed date":  laidOut("2006/01/02 15:04:05.000"),
		"dotted date":   laidOut("2006. 1. 2. 15:04:05.000"),
		"named month":   laidOut("2 Jan 2006 3:04:05.000 PM"),
		"epoch ms":      dated(func(t time.Time) string { return fmt.Sprint(t.UnixMilli()) }),
	}
	byRecord := map[string]func([]string){
		"newest first": slices.Reverse[[]string],
		"a little out of order": func(lines []string) {
			for i := 3; i+2 < len(lines); i += 7 {
				lines[i], lines[i+2] = lines[i+2], lines[i]
			}
		},
	}
	for format, lines := range formats(t) {
		clean := strings.Join(lines, "")
		want := figures(reportOf(t, "", writeFile(t, "app.log", clean)))
		if want.Total.Calls != 338 || want.Total.RetryAfter.Count != 26 || len(want.Findings) != 3 {
			t.Fatalf("%s: %+v", format, want)
		}
		check := func(name string, args ...string) {
			if got := figures(reportOf(t, "", args...)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s, %s:\n got %+v\nwant %+v", format, name, got, want)
			}
		}
		for name, change := range whole {
			args := []string{writeFile(t, "app.log", change(clean))}
			if name == "euc-kr" {
				args = append(args, "--encoding", name)
			}
			check(name, args...)
		}
		for name, change := range byRecord {
			changed := slices.Clone(lines)
			change(changed[1:])
			check(name, writeFile(t, "app.log", strings.Join(changed, "")))
		}
		part := func(from, to int) string { return lines[0] + strings.Join(lines[from:to], "") }
		check("rotated", writeFile(t, "app.log.1", part(100, 200)), writeFile(t, "app.log", part(200, len(lines))),
			writeFile(t, "app.log.2.gz", gzipped(part(1, 100))))
		if format == "json" {
			var pretty bytes.Buffer
			_ = json.Indent(&pretty, []byte("["+strings.Join(lines[1:], ",")+"]"), "", "  ")
			check("array", writeFile(t, "app.json", pretty.String()))
		}
		if format == "csv" {
			check("TSV", writeFile(t, "app.tsv", strings.ReplaceAll(clean, ",", "\t")))
			check("semicolons", writeFile(t, "app.csv", strings.ReplaceAll(clean, ",", ";")))
		}
	}
}

func TestAmbiguityIsNamed(t *testing.T) {
	table := strings.Join(formats(t)["csv"], "")
	dayFirst := laidOut("02/01/2006 15:04:05.000")(table)
	for hint, log := range map[string]string{
		"--date-order": dayFirst, "--encoding": encoded(korean.EUCKR)(table), "could not be read": stamps.ReplaceAllString(table, "46115.5"),
	} {
		if got := run("", "report", writeFile(t, "app.csv", log)); !strings.Contains(got.stderr, hint) {
			t.Errorf("no %s in %q", hint, got.stderr)
		}
	}
	if got := reportOf(t, dayFirst, "--date-order", "dmy", "-").From; got != "2026-04-02T21:00:00.48Z" {
		t.Errorf("from %s", got)
	}
}

func TestOneAbsurdTimestampMovesNothing(t *testing.T) {
	want := reportOf(t, "", pileup)
	for _, year := range []string{"2099", "1999", "1970", "9999"} {
		for _, at := range []int{1, 150, 338} {
			lines := formats(t)["json"]
			lines[at] = strings.Replace(lines[at], "2026", year, 1)
			got := reportOf(t, strings.Join(lines, ""), "-")
			if got.Total.Calls != 338 || got.From[:13] != want.From[:13] || got.To[:16] != want.To[:16] || got.Keys[0].Limits[1].Used < 85 {
				t.Errorf("%s on line %d: %s to %s, %+v", year, at, got.From, got.To, got.Keys[0].Limits)
			}
		}
	}
}

func TestBrokenLinesAreNamedAndTheRestIsKept(t *testing.T) {
	lines := formats(t)["json"]
	for name, junk := range map[string]string{
		"cut line":     lines[5][:90],
		"cut access":   `192.0.2.1 - - [25/Dec/2026:15:25:45 +0000] "GET /x HT`,
		"binary":       "\x00\x9f\x01\x02\xff junk \x00",
		"64 MB":        strings.Repeat("x", 64<<20),
		"deep nesting": strings.Repeat(`{"a":`, 100_000) + "1" + strings.Repeat("}", 100_000),
		"NaN":          strings.Replace(lines[5], "200,", "NaN,", 1),
		"negative":     strings.Replace(lines[5], "200,", "-200,", 1),
		"overflow":     strings.Replace(lines[5], "200,", "2e999,", 1),
	} {
		path := writeFile(t, "app.log", strings.Join(lines[:11], "")+strings.TrimSuffix(junk, "\n")+"\n"+strings.Join(lines[11:], ""))
		if r := reportOf(t, "", path); r.Total.Calls != 338 || r.Input.Malformed != 1 || r.Input.Lines != 339 {
			t.Errorf("%s: %+v", name, r.Input)
		}
		if got := run("", "report", path).stderr; !strings.Contains(got, "app.log:11: ") {
			t.Errorf("%s: %q", name, got)
		}
	}
	archive := gzipped(strings.Repeat(strings.Join(lines, ""), 3))
	if r := reportOf(t, "", writeFile(t, "app.log.gz", archive[:len(archive)*2/3])); r.Total.Calls < 338 || r.Input.Malformed != 1 {
		t.Errorf("truncated archive: %+v", r.Input)
	}
	odd := `{"time":1790000000,"url":"/x","status":429,"duration_ms":-5,"retry_after":1e400,"call_limit":"9999999999999999999999/40"}`
	if r := reportOf(t, odd, "-"); r.Total.Throttled != 1 || r.Total.RetryAfter.Count != 0 || r.Total.Latency.P50 != 0 || r.Keys[0].Limits[0].Basis != "" {
		t.Errorf("impossible figures are not unknown: %+v", r)
	}
}
