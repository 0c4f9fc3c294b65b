package survey

import (
	"fmt"
	"strings"
	"testing"
)

func TestFlagsAreGuessedFromTagsAndFractions(t *testing.T) {
	all := Lacks{Job: true, Key: true, Limit: true}
	for name, c := range map[string]struct {
		line  string // JOB has 3 values, MALL 20, and ID a new one on each line
		lacks Lacks
		want  string
	}{
		"a job and a key":            {"[MALL] [JOB] GET /x", all, "--field job=tag2 --field key=tag1"},
		"a lone tag with few values": {"[JOB] GET /x", all, "--field job=tag1"},
		"a lone tag with many":       {"[MALL] GET /x", all, "--field key=tag1"},
		"the application's name":     {"[shop] [JOB] [MALL] GET /x", all, "--field job=tag2 --field key=tag3"},
		"a level, thread and id":     {"[INFO] [pool-1-thread-2] [ID] GET /x", all, ""},
		"nothing lacking":            {"[JOB] [MALL] GET /x used 3/40", Lacks{}, ""},
		"what is used":               {"GET /x limit=3/40", all, `--pattern 'limit=(?P<used>\d+)/(?P<limit>\d+)'`},
		"what is left":               {"GET /x 3/40 left", all, `--pattern '(?P<remaining>\d+)/(?P<limit>\d+) left'`},
		"a count of tries":           {"GET /x attempt 2/5", all, ""},
		"a date":                     {"on 12/25 15:00 GET /x", all, ""},
		"more than the whole":        {"GET /x ratio 50/40", all, ""},
	} {
		var s Survey
		for i := range 100 {
			s.See(strings.NewReplacer("JOB", fmt.Sprint("job", i%3), "MALL", fmt.Sprint("mall", i%20), "ID", fmt.Sprint("r", i)).Replace(c.line), nil)
		}
		if got := strings.Join(s.Guess(c.lacks, func(int) bool { return false }).Flags(), " "); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestACredentialInATagIsNotShown(t *testing.T) {
	for line, known := range map[string][]string{"password [hunter2x]": nil, "[hunter2x] GET /x": {"hunter2x"}} {
		var s Survey
		s.See(line, known)
		if shown := s.Tags()[0][0].Name; shown == "" || strings.Contains(shown, "hunter2x") {
			t.Errorf("%s: %q", line, shown)
		}
	}
}

func TestTheValuesOfATagAreCapped(t *testing.T) {
	var block, total Survey
	for i := range maxValues + 5 {
		block.See(fmt.Sprintf("[m%d] GET /x", i), nil)
	}
	block.See("[m7] GET /x", nil)
	total.Add(&block)
	values := total.Tags()[0]
	if len(values) != maxValues || values[0].Name != "m7" || values[0].Count != 2 || values[maxValues-1].Name != "" {
		t.Errorf("%d values, from %v to %v", len(values), values[0], values[len(values)-1])
	}
}
