package whatif

import (
	"errors"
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
	Delay time.Duration // of a pace or a shift
	Count int           // of a concurrency or a batch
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
	BatchChange                         // Count requests in one call
	OwnKeyChange                        // a key of its own

	// These plan ahead, and are never suggested.
	ScaleChange    // each run has Times the requests
	TryLimitChange // the server has another Limit
)

func (k ChangeKind) String() string {
	return [...]string{"obey", "pace", "shift", "concurrency", "batch", "own-key", "scale", "try-limit"}[k]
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

// Flag returns the change as it is typed: "--pace stock-push=1.6s".
func (c Change) Flag() string {
	value := c.Job
	switch c.Kind {
	case PaceChange, ShiftChange:
		value += "=" + c.Delay.String()
	case ConcurrencyChange, BatchChange:
		value += "=" + strconv.Itoa(c.Count)
	case ScaleChange:
		value += "=" + strconv.FormatFloat(c.Times, 'f', -1, 64)
	case TryLimitChange:
		value = c.Limit
	case ObeyChange, OwnKeyChange:
	}
	return "--" + c.Kind.String() + " " + human.ShellWord(value)
}

// String words the change: "pace stock-push to one call per 1.6 s".
func (c Change) String() string { return c.Message().String() }

// Message is String before it is put into a language.
func (c Change) Message() message.Text {
	job := message.Name(c.Job)
	switch c.Kind {
	case PaceChange:
		return message.New("pace %s to one call per %s", job, message.Duration(c.Delay))
	case ShiftChange:
		return message.New("start %s %s later", job, message.Duration(c.Delay))
	case ConcurrencyChange:
		return message.New("limit %s to %s at a time", job, message.Count(c.Count, "request"))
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

	Unchanged Series // the replay with no change

	Predicted  Outcome   // of the changes asked for, or else the first of Candidates
	Candidates []Outcome // when no change was asked for: the smallest that works first
	Caveats    []message.Text
}

// An Outcome is what a set of changes would have done.
type Outcome struct {
	Changes    []Change
	Throttled  int64
	AddedDelay time.Duration // how much later the most delayed of the changed jobs finishes; negative for sooner
	Refused    []Refused     // whom it would refuse, the most first
	Series     Series
}

// Refused is one job's predicted refusals on one key.
type Refused struct {
	Key, Job  string
	Throttled int64
}

// Sentence words an outcome against the refusals before it.
func (o Outcome) Sentence(before int64) string { return o.Message(before).String() }

// Message is Sentence before it is put into a language.
func (o Outcome) Message(before int64) message.Text {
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
	return message.New("%s: about %s → %s, and %s", changes, message.Int(before), message.Count(o.Throttled, "refusal"), finish)
}
