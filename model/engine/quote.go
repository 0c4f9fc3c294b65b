package engine

import (
	"slices"
	"unique"

	"ratetop/model/call"
)

// A Quote is a call as a finding's evidence.
type Quote struct {
	Source     string
	Line       int64
	Time       call.Instant
	Job        *Job
	JobGuessed bool
	whole      *call.Call // nil with Options.Brief
}

// Quote returns the call as evidence. All who ask get the same one, so it must not be changed.
func (c *Facts) Quote() *Quote {
	if c.quote == nil {
		c.quote = new(Quote)
		c.QuoteInto(c.quote)
	}
	return c.quote
}

// QuoteInto writes the call over a quote that nothing else holds.
func (c *Facts) QuoteInto(q *Quote) {
	logged := c.Call
	q.Source, q.Line, q.Time, q.Job, q.JobGuessed = logged.Source, logged.Line, logged.Time, c.Job, c.JobGuessed
	switch {
	case c.brief:
	case q.whole == nil:
		q.whole = logged.Clone()
	default:
		*q.whole = *logged
		q.whole.Limits = slices.Clone(logged.Limits)
	}
}

func (q *Quote) call() call.Call {
	if q.whole != nil {
		return *q.whole
	}
	return call.Call{Source: q.Source, Line: q.Line, Time: q.Time, Caller: noCaller, Duration: call.Unknown, Wait: call.Unknown, Endpoint: noEndpoint}
}

var noCaller, noEndpoint = unique.Make(call.Caller{}), unique.Make("")
