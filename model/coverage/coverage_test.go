package coverage

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A log feeds a key the calls of two jobs, as the engine does.
type log struct {
	Key
	jobs     [2]Job
	accepted [2]bool
	at       time.Duration
}

// write adds a call for each letter, a gap apart: accepted with a duration and tokens (+), with no duration (d), with
// no tokens (t), sampled (s) or late (l); refused (r), with headers (h), with a wait of a minute (w) or by an LLM (p).
func (l *log) write(job int, gap time.Duration, letters string) *log {
	for _, letter := range letters {
		l.at += gap
		c := call.NewCall(time.Unix(1_800_000_000, 0).Add(l.at), call.Caller{}, "", 200)
		c.Duration, c.Cost = time.Millisecond, &call.Cost{Points: call.Unknown}
		endpoint := call.NewEndpoint("GET /")
		switch letter {
		case 'd':
			c.Duration = call.Unknown
		case 't':
			c.Cost = call.NewCost()
		case 's':
			c.Traits = call.Sampled
		case 'r':
			c.Class = call.Throttled
		case 'h':
			c.Class, c.Traits = call.Throttled, call.HeadersLogged
		case 'w':
			c.Class, c.Wait = call.Throttled, time.Minute
		case 'p':
			c.Class, endpoint = call.Throttled, call.NewEndpoint("POST /v1/chat/completions")
		}
		l.jobs[job].Name = fmt.Sprint("job", job)
		l.accepted[job] = l.accepted[job] || c.Class == call.OK
		l.Count(&l.jobs[job], &call.Ordered{Call: &c, Endpoint: &endpoint, Calls: 1, At: c.Time, Counted: true, InOrder: letter != 'l'}, l.accepted[job])
	}
	return l
}

func logOf(letters string) *log { return new(log).write(0, time.Second, letters) }

func TestAJobHasTheFirstGapThatItsLogShows(t *testing.T) {
	all := []snapshot.Missing{snapshot.NoSuccesses, snapshot.NoDurations, snapshot.NoTokens, snapshot.NoHeaders}
	for letters, want := range map[string]string{
		"+": "[]", "hh": "[]", "hhh": "[{job0 successes}]", "hhh+": "[]", "rrr": "[{job0 successes}]",
		"+++++++++d": "[]", "++++++++d": "[{job0 duration}]", "+++++++++t": "[]", "++++++++t": "[{job0 tokens}]",
		"+r": "[{job0 headers}]", "+hr": "[]", "dr": "[{job0 duration}]",
	} {
		if got := fmt.Sprint(logOf(letters).Gaps(all)); got != want {
			t.Errorf("%s: got %s, want %s", letters, got, want)
		}
	}
	if got := logOf("dr").Gaps(all[2:]); len(got) != 1 || got[0].Missing != snapshot.NoHeaders {
		t.Errorf("a gap that nothing needs is told: %v", got)
	}
}

func TestAJobThatLogsErrorsOnlyIsAsLargeAsItsPartOfTheRefusals(t *testing.T) {
	l := logOf("++r").write(1, time.Second, "rrr")
	if accepted, refused := l.Logged(); l.ErrorsOnlyShare() != 0.75 || accepted != 2 || refused != 4 || !l.Lacks(snapshot.NoSuccesses) {
		t.Errorf("%v of %d and %d", l.ErrorsOnlyShare(), accepted, refused)
	}
	if logOf("+").ErrorsOnlyShare() != 0 || l.Prompts() || !logOf("pr").Prompts() {
		t.Error("a share or a prompt is made up, or lost")
	}
}

func TestLateCallsExcuseThreeTimesAsManyUnseenOnes(t *testing.T) {
	if l := logOf("+ll"); !l.MayBeLate(6) || l.MayBeLate(6.1) || logOf("++").MayBeLate(1) {
		t.Errorf("with %d late", l.late)
	}
}

func TestThroughputIsWhatWasAcceptedBetweenRefusals(t *testing.T) {
	const s = time.Second
	for name, c := range map[string]struct {
		log  *log
		want string
	}{
		"before and after do not count": {logOf("+++r+++++r+++"), "&{0.833 [0.833 0.833]}"},
		"four calls":                    {logOf("r++++rr"), "<nil>"},
		"five seconds":                  {new(log).write(0, s/2, "r+++++rrrrr"), "&{1 [1 1]}"},
		"less than that":                {new(log).write(0, s/2, "r+++++rrrr"), "<nil>"},
		"a fast part and a slow one":    {logOf("r+++++r").write(0, 4*s, "+++++r"), "&{0.333 [0.208 0.833]}"},
		"a minute between refusals":     {new(log).write(0, 10*s, "r+++++r"), "&{0.0833 [0.0833 0.0833]}"},
		"longer":                        {new(log).write(0, 10*s+1, "r+++++r"), "<nil>"},
		"longer by the wait":            {new(log).write(0, 20*s, "w+++++r"), "&{0.0417 [0.0417 0.0417]}"},
		"late calls":                    {logOf("r++++lr"), "<nil>"},
		"sampled calls":                 {logOf("r++++sr"), "<nil>"},
		"a job that logs errors only":   {logOf("r+++++r").write(1, s, "rrr"), "<nil>"},
	} {
		got := "<nil>"
		if found := c.log.Throughput(); found != nil {
			got = fmt.Sprintf("%.3v", found)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
