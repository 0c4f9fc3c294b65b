package watch

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A cause is what makes the trouble of several keys one message. What is unknown is empty, and matches anything.
type cause struct {
	rule, provider, limit string
	jobs                  []string
}

func (s *spell) cause() cause {
	if s.provider != "" {
		if s.rule == overload { // its first refusals pass for throttling
			return cause{rule: throttled, provider: s.provider}
		}
		return cause{rule: s.rule, provider: s.provider}
	}
	c := cause{s.rule, s.after.Provider, s.limit(), s.jobs()}
	if slices.ContainsFunc(s.after.Limits, func(g snapshot.Gauge) bool { return g.Name == c.limit && g.Scope == call.Shared }) {
		c.jobs = nil
	}
	return c
}

func (c cause) matches(other cause) bool {
	same := func(a, b string) bool { return a == b || a == "" || b == "" }
	sameJob := c.jobs == nil || other.jobs == nil || slices.ContainsFunc(c.jobs, func(job string) bool { return slices.Contains(other.jobs, job) })
	return c.rule == other.rule && same(c.provider, other.provider) && same(c.limit, other.limit) && sameJob
}
