package whatif

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/message"
)

// A Change is something that a job could do differently.
type Change struct {
	Kind  ChangeKind
	Job   string
	Route string        // of a pace that holds for some calls only: an endpoint, or the name of a limit's routes
	Key   string        // of a shared limit, which has no Job; empty for every key
	Delay time.Duration // of a pace or a shift, or a shared limit's window
	Count int           // of a concurrency, a batch or a shared limit
	Times float64       // of a scale
	Limit string        // to try, as --limit takes it; such a change has no Job
}

// ChangeKind is a kind of change. Its String is the name of its flag.
type ChangeKind uint8

// The kinds of change, from the least work to the most.
const (
	ObeyChange        ChangeKind = iota // wait out every Retry-After
	PaceChange                          // at least Delay from start to start
	ShiftChange                         // start Delay later
	ConcurrencyChange                   // at most Count requests at once
	SharedLimitChange                   // all jobs of a key draw on one bucket of Count calls, which refills in Delay
	BatchChange                         // Count requests in one call
	OwnKeyChange                        // a key of its own

	// These plan ahead, and are never suggested.
	ScaleChange    // each run has Times the requests
	TryLimitChange // the server has another Limit
)

func (k ChangeKind) String() string {
	return [...]string{"obey", "pace", "shift", "concurrency", "shared-limit", "batch", "own-key", "scale", "try-limit"}[k]
}

// maxDelay caps a pace or a shift.
const maxDelay = 24 * time.Hour

// maxScale caps a scale.
const maxScale = 100

// ParseChange reads the value of a change's flag: JOB=500ms, JOB=4, or JOB alone.
func ParseChange(kind ChangeKind, value string) (Change, error) {
	c := Change{Kind: kind, Job: value}
	if kind == ObeyChange || kind == OwnKeyChange {
		return c, nil
	}
	i := strings.LastIndexByte(value, '=')
	var err error
	switch kind {
	case TryLimitChange:
		_, err = call.ParseOverride(value)
		return Change{Kind: kind, Limit: value}, err
	case SharedLimitChange:
		return parseSharedLimit(value)
	case ScaleChange:
		c.Times, err = strconv.ParseFloat(strings.TrimSuffix(value[i+1:], "x"), 64)
		if i <= 0 || err != nil || !(c.Times > 0 && c.Times <= maxScale) {
			return c, errors.New("want JOB=FACTOR of up to 100, such as stock-push=1.5")
		}
	case PaceChange, ShiftChange:
		c.Delay, err = time.ParseDuration(value[i+1:])
		if i <= 0 || err != nil || c.Delay <= 0 || c.Delay > maxDelay {
			return c, errors.New("want JOB=DURATION of up to a day, such as stock-push=500ms")
		}
	default:
		c.Count, err = strconv.Atoi(value[i+1:])
		if i <= 0 || err != nil || c.Count <= 0 {
			return c, errors.New("want JOB=NUMBER, such as stock-push=1")
		}
	}
	c.Job = value[:i]
	return c, nil
}

// maxSharedCalls caps the size of a shared limit.
const maxSharedCalls = 1e9

func parseSharedLimit(value string) (Change, error) {
	i := strings.LastIndexByte(value, ':')
	size := value[i+1:]
	o, err := call.ParseOverride("shared=" + size)
	wholeCalls := o.Capacity == math.Trunc(o.Capacity) && o.Capacity <= maxSharedCalls
	if err != nil || !wholeCalls || o.Window == 0 || o.Window.Seconds() > o.Capacity*maxDelay.Seconds() || strings.Contains(size, ",") {
		return Change{Kind: SharedLimitChange}, errors.New("want [KEY:]CALLS/WINDOW of at least a call a day, such as 30/16s")
	}
	return Change{Kind: SharedLimitChange, Key: value[:max(i, 0)], Count: int(o.Capacity), Delay: o.Window}, nil
}

// ofJob says whether the change is to one job, and not to whole keys.
func (c Change) ofJob() bool { return c.Kind != SharedLimitChange && c.Kind != TryLimitChange }

// Target is the job as a flag names it: JOB, or JOB@ROUTE.
func (c Change) Target() string {
	if c.Route == "" {
		return c.Job
	}
	return c.Job + "@" + c.Route
}

// Flag returns the change as it is typed: "--pace stock-push=1.6s".
func (c Change) Flag() string {
	value := c.Target()
	switch c.Kind {
	case PaceChange, ShiftChange:
		value += "=" + c.Delay.String()
	case ConcurrencyChange, BatchChange:
		value += "=" + strconv.Itoa(c.Count)
	case ScaleChange:
		value += "=" + strconv.FormatFloat(c.Times, 'f', -1, 64)
	case SharedLimitChange:
		value = strconv.Itoa(c.Count) + "/" + c.Delay.String()
		if c.Key != "" {
			value = c.Key + ":" + value
		}
	case TryLimitChange:
		value = c.Limit
	case ObeyChange, OwnKeyChange:
	}
	return "--" + c.Kind.String() + " " + human.ShellWord(value)
}

// Message words the change: "pace stock-push to one call per 1.6 s".
func (c Change) Message() message.Text {
	job := message.Name(c.Job)
	switch c.Kind {
	case PaceChange:
		if c.Route != "" {
			return message.New("pace %s on %s to one call per %s", job, message.Name(c.Route), message.Duration(c.Delay))
		}
		return message.New("pace %s to one call per %s", job, message.Duration(c.Delay))
	case ShiftChange:
		return message.New("start %s %s later", job, message.Duration(c.Delay))
	case ConcurrencyChange:
		return message.New("limit %s to %s at a time", job, message.Count(c.Count, "request"))
	case SharedLimitChange:
		return message.New("pace all jobs together to one call per %s, in bursts of up to %s", message.Duration(c.Delay/time.Duration(c.Count)), message.Int(c.Count))
	case BatchChange:
		return message.New("batch %s %s to a call", job, message.Int(c.Count))
	case OwnKeyChange:
		return message.New("give %s its own key", job)
	case ScaleChange:
		return message.New("give %s %s times the requests", job, message.Exact(c.Times))
	case TryLimitChange:
		return message.New("try the limit %s", message.Name(c.Limit))
	case ObeyChange:
	}
	return message.New("make %s obey Retry-After", job)
}

// A WhatIf is the result of replaying the logged demand. Every figure in it but Observed is simulated.
type WhatIf struct {
	Keys     []string // the keys that were replayed; none when the log is too thin, and Caveats then says why
	Observed int64    // their refusals in the log
	Replayed int64    // and in the nearest replay with no change: the nearer, the more the rest can be trusted
	Doubtful bool     // the two are so far apart for some key that there are no Candidates, and Predicted is no advice
	Withheld bool     // the logs of some key leave out too much for every change to be tried, and Caveats says what

	Unchanged Series // the replay with no change

	Predicted  Outcome     // of the changes asked for, or else the first of Candidates
	Candidates []Outcome   // when no change was asked for: the worst key's first, and of each key the better first
	ByKey      []KeyResult // every key in question, replayed or not
	Caveats    []message.Text
}

// A KeyResult is one key's refusals, before and after the changes that were asked for.
type KeyResult struct {
	Key     string
	LeftOut message.Text // why it was not replayed; empty if it was

	Observed, Replayed, Predicted int64
	AtLeast                       bool           // as in an Outcome
	Notes                         []message.Text // all of its own, of which the Caveats have only the first few
}

// WasReplayed says whether the key has any figure but Observed.
func (k KeyResult) WasReplayed() bool { return k.LeftOut.Template == "" }

// An Outcome is what a set of changes would have done.
type Outcome struct {
	Changes    []Change
	Key        string // that a suggestion is for, and that its figures are of; empty for changes that were asked for
	Before     int64  // the refusals in the replay with no change
	Throttled  int64
	AtLeast    bool          // Throttled is a lower bound: a limit is a guess, or the logs leave out something that it needs
	AddedDelay time.Duration // how much later the most delayed of the changed jobs finishes; negative for sooner
	Refused    []Refused     // whom it would refuse, the most first
	Series     Series
}

// Refused is one job's predicted refusals on one key.
type Refused struct {
	Key, Job  string
	Throttled int64
}

// Works says that the changes can be trusted to end the refusals.
func (o Outcome) Works() bool { return o.Throttled == 0 && !o.AtLeast }

// Message words an outcome against the refusals before it.
func (o Outcome) Message() message.Text {
	changes := make(message.List, len(o.Changes))
	who := message.New("it finishes")
	for i, c := range o.Changes {
		changes[i] = c.Message()
		if c.Job != o.Changes[0].Job || c.Job == "" {
			who = message.New("the last finishes")
		}
	}
	finish := message.New("%s no later", who)
	switch delay := o.AddedDelay.Round(time.Second); {
	case delay > 0:
		finish = message.New("%s %s later", who, message.Duration(delay))
	case delay < 0:
		finish = message.New("%s %s sooner", who, message.Duration(-delay))
	}
	if o.Throttled == 0 && o.AtLeast {
		return message.New("%s: about %s → probably few refusals, and %s", changes, message.Int(o.Before), finish)
	}
	return message.New("%s: about %s → %s, and %s", changes, message.Int(o.Before), message.Count(o.Throttled, "refusal"), finish)
}
