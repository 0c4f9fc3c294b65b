package prose

import (
	"strings"
	"testing"

	"ratetop/parse/amount"
)

func TestEveryPhraseIsFoundInAnySpelling(t *testing.T) {
	var r Reader
	for _, v := range vocabulary {
		for phrase := range strings.SplitSeq(v.phrases, ",") {
			phrase = strings.TrimSpace(phrase)
			for _, spelling := range []string{phrase, strings.ToUpper(strings.ReplaceAll(phrase, " ", "_")), strings.ReplaceAll(phrase, " ", "")} {
				r.split(spelling)
				if len(r.words) != 1 || r.marks&v.marks != v.marks {
					t.Errorf("%q gives %+v", spelling, r.words)
				}
			}
		}
	}
}

func TestTheCachedTextDoesNotChangeWhatIsRead(t *testing.T) {
	var r Reader
	for _, text := range []string{"will retry", "will retry", "got HTTP 429, giving up", "will retry", "", "done", "done"} {
		var fresh Reader
		if got, want := r.Read(text), fresh.Read(text); got != want || r.Sequel() != fresh.Sequel() {
			t.Errorf("%q: %+v, want %+v", text, got, want)
		}
	}
}

func TestTheTableStaysUnderHalfFull(t *testing.T) {
	used := 0
	for _, e := range table {
		if e.hash != 0 {
			used++
		}
	}
	if used > len(table)/2 {
		t.Errorf("%d of %d slots are used: double the table", used, len(table))
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`WARN GET https://h/x 429 in 3ms: rate limit of 100 per 1 minute exceeded, try again in 7m12.48s, see https://docs.h/`)
	f.Add("  \"retryDelay\": \"37s\", 분당 60회 호출 한도 초과, 0건\xea")
	f.Add("Caused by: a.RateLimitError: HTTP 429 or 503, 3 throttled")
	f.Fuzz(func(t *testing.T, text string) {
		var r Reader
		said := r.Read(text)
		text = r.text
		end := 0
		for _, w := range r.words {
			if w.start < end || w.end <= w.start || w.end > len(text) {
				t.Fatalf("the words overlap or leave the text: %+v", r.words)
			}
			end = w.end
		}
		_, url := r.Called()
		limit := r.Limit()
		if said.Wait < 0 || said.Wait > amount.MaxSpan || limit.Capacity < 0 || limit.Window < 0 || !strings.Contains(text, said.Status) ||
			!strings.Contains(text, url) || r.Sequel() > GivesUp || said.Status != "" && !said.Number {
			t.Errorf("%+v, %+v, %q", said, limit, url)
		}
	})
}
