package fit

import (
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

func TestRetryAfterBreaksATieOnlyIfItAgreesWell(t *testing.T) {
	// A window of 5 calls in 10 s refuses 20 calls. One of 7 explains all but the first wait of each window.
	for name, c := range map[string]struct {
		rival  float64
		waits  string // of each refusal: true (t), wrong (w) or not stated (-)
		remain int
	}{
		"70% agree":            {50, "ttttt ttttt ttttw wwwww", 1},
		"65% agree":            {50, "ttttt ttttt tttww wwwww", 2},
		"a rival 6% behind":    {7, "ttttt -tttt -tttt -tttt", 2},
		"a rival 11% behind":   {7, "ttttt ttttt -tttt -tttt", 1},
		"always the same wait": {50, "t---- t---- t---- t----", 2},
	} {
		e, waits := pattern(strings.Repeat(".....xxxxx", 4)), strings.ReplaceAll(c.waits, " ", "")
		for i := range e.Samples {
			if s := &e.Samples[i]; s.Outcome == limiter.Refused {
				s.Wait = map[byte]time.Duration{'t': time.Duration(10-i%10) * time.Second, 'w': time.Minute, '-': call.Unknown}[waits[0]]
				waits = waits[1:]
			}
		}
		tr := newTrace(e)
		ties := []candidate{candidateOf(fixedWindow(5, 10)), candidateOf(fixedWindow(c.rival, 10))}
		ties[0].trace, ties[1].trace = tr, tr
		if got := tr.byStatedTimes(ties, byRefusals); len(got) != c.remain || got[0].capacity != 5 {
			t.Errorf("%s: %d remain, the first of %v calls", name, len(got), got[0].capacity)
		}
	}
}
