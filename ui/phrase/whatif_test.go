package phrase

import (
	"strings"
	"testing"

	"ratetop/model/whatif"
)

func TestAWhatIfWithNoOptionSaysWhy(t *testing.T) {
	keys := []string{"k"}
	for want, w := range map[string]whatif.WhatIf{
		"Nothing was replayed.":                 {},
		"No change is recommended.":             {Keys: keys, Doubtful: true},
		"The replay has no refusal to prevent.": {Keys: keys},
		"No change that was tried helps.":       {Keys: keys, Replayed: 3},
	} {
		if got := (Lang{}).WhatIf(&w).Nothing; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnOptionWorksOnlyIfATrustedReplayHasNoRefusal(t *testing.T) {
	for _, c := range []struct {
		refused         int64
		doubtful, works bool
	}{{0, false, true}, {1, false, false}, {0, true, false}} {
		outcome := whatif.Outcome{Changes: []whatif.Change{{Kind: whatif.ObeyChange, Job: "sync"}}, Throttled: c.refused}
		v := Lang{}.WhatIf(&whatif.WhatIf{Keys: []string{"k"}, Replayed: 9, Doubtful: c.doubtful, Predicted: outcome})
		if len(v.Options) != 1 || v.Options[0].Works != c.works {
			t.Errorf("%+v: %+v", c, v.Options)
		}
	}
}

func TestOfSeveralKeysEachSuggestionNamesItsOwn(t *testing.T) {
	o := whatif.Outcome{Key: "b", Changes: []whatif.Change{{Kind: whatif.ObeyChange, Job: "sync"}}, Before: 4}
	got := Lang{}.WhatIf(&whatif.WhatIf{Keys: []string{"a", "b"}, Replayed: 9, Candidates: []whatif.Outcome{o}}).Options[0]
	if got.Flags != "--obey sync --key b" || !strings.HasPrefix(got.Sentence, "on b, make sync obey Retry-After: about 4 →") {
		t.Errorf("got %+v", got)
	}
}
