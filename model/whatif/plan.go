package whatif

import (
	"fmt"
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
)

// scaled repeats or leaves out requests evenly, so that each run has so many times as many. A scale of 0 is none.
func scaled(requests []request, scale float64) []request {
	if scale == 0 {
		return requests
	}
	more := make([]request, 0, int(float64(len(requests))*scale)+1)
	for i, r := range requests {
		for float64(len(more))+0.5 <= float64(i+1)*scale {
			more = append(more, r)
		}
	}
	return more
}

// tried returns the limit that a change tries, if it does.
func (c Change) tried() (call.Override, bool) {
	if c.Kind != TryLimitChange {
		return call.Override{}, false
	}
	o, err := call.ParseOverride(c.Limit)
	return o, err == nil
}

func matchesKey(pattern string, k *engine.Key) bool {
	return pattern == "" || call.Matches(pattern, k.Name) || call.Matches(pattern, k.Host)
}

func matchesModel(o call.Override, l *limit.Limit) bool {
	return l.Model() != "" && call.Matches(o.Match, l.Model())
}

// touches says whether a change bears on a key.
func (c Change) touches(k *engine.Key) bool {
	if o, ok := c.tried(); ok {
		return matchesKey(o.Match, k) || slices.ContainsFunc(k.Limits, func(l *limit.Limit) bool { return matchesModel(o, l) })
	}
	if c.Kind == SharedLimitChange {
		return matchesKey(c.Key, k)
	}
	return k.Job(c.Job) != nil
}

// trying returns the server with the limits that the changes try on a key: in place of those of the same name, or
// beside them. With none, it is s itself.
func (s *server) trying(k *engine.Key, changes []Change) *server {
	for _, c := range changes {
		o, ok := c.tried()
		if !ok || !c.touches(k) {
			continue
		}
		s = new(*s)
		s.limits = slices.Clone(s.limits)
		replaced := false
		for i := range s.limits {
			if l := &s.limits[i]; l.Name == o.Name && (matchesKey(o.Match, k) || matchesModel(o, l.source)) {
				l.Limit = o.Apply(l.Limit)
				l.tried = true
				if o.Window > 0 || o.Rate > 0 || l.Algorithm == call.Concurrency { // otherwise its window is still the learned one
					l.learned = nil
				}
				replaced = true
			}
		}
		if def := o.Apply(call.Limit{}); !replaced && call.Defined(def) {
			s.limits = append(s.limits, serverLimit{Limit: def, source: limit.Unused(def), binding: true, tried: true})
		}
	}
	return s
}

// checkTried fails on a limit that bears on no key, or that the calls cannot be played against.
func (r *Recorder) checkTried(keys []*engine.Key, changes []Change) error {
	for _, c := range changes {
		if c.Key != "" && !slices.ContainsFunc(keys, c.touches) {
			return fmt.Errorf("%s: the input has no key or host %q", c.Flag(), c.Key)
		}
		o, ok := c.tried()
		if !ok {
			continue
		}
		if !slices.ContainsFunc(keys, c.touches) {
			return fmt.Errorf("%s: the input has no key, host or model %q", c.Flag(), o.Match)
		}
		var recorded, named bool
		for _, k := range keys {
			rec := r.keys[k]
			if rec == nil || len(rec.attempts) == 0 || !c.touches(k) {
				continue
			}
			recorded = true
			for _, l := range rec.server(k).trying(k, []Change{c}).limits {
				if l.Name != o.Name {
					continue
				}
				named = true
				if problem := rec.problemWith(&l); problem != "" {
					return fmt.Errorf("%s: on %s, %s", c.Flag(), k.Name, problem)
				}
			}
		}
		if recorded && !named {
			return fmt.Errorf("%s: no limit has that name, and a new one needs a window", c.Flag())
		}
	}
	return nil
}

func (rec *recording) problemWith(l *serverLimit) string {
	switch {
	case l.source.Costed() && l.source.UsualCost() < 0:
		return "the calls' " + l.Unit.String() + " are not counted: state today's limit with --limit, and log them"
	case rec.nothingFits(l):
		return "that is less than one call costs, so every call would be refused"
	}
	return ""
}

// nothingFits says that a limit counts some of the calls, and is too small for each of them.
func (rec *recording) nothingFits(l *serverLimit) (counted bool) {
	for i := range rec.attempts {
		if w := rec.attempts[i].work(); w.governed(l) {
			if w.need(l) <= l.Capacity {
				return false
			}
			counted = true
		}
	}
	return counted
}

// TriesLimit says whether any of the changes tries a limit.
func TriesLimit(changes []Change) bool {
	return slices.ContainsFunc(changes, func(c Change) bool { return c.Kind == TryLimitChange })
}
