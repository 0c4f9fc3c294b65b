package model

import (
	"fmt"
	"slices"
	"time"

	"ratetop/internal/human"
)

const (
	// Two keys can be unlucky together; three within seconds share a cause.
	minCrowd    = 3
	crowdWithin = 10 * time.Second
	maxCrowd    = 64
)

var overloadAs429 = &rule{
	Rule: Rule{"overload-as-429", "Three or more keys of a provider are refused within 10 s while their limits have room."},
	on:   onRefusal,
	see: func(s *step) {
		if !s.roomy || s.blamed != nil || s.at == 0 {
			return
		}
		p := s.key.service
		p.crowd = slices.DeleteFunc(p.crowd, func(r refusedKey) bool { return r.key == s.key || s.at.Sub(r.at) > crowdWithin })
		if len(p.crowd) < maxCrowd {
			p.crowd = append(p.crowd, refusedKey{s.key, s.at})
		}
		if len(p.crowd) < minCrowd {
			return
		}
		d := s.noteService(s.calls)
		for _, r := range p.crowd {
			d.name(r.key.Name)
			d.stretch(r.at, 0)
			r.key.crowded, r.key.rejudge = true, true
		}
	},
	judge: func(d *dossier, of *subject) Finding {
		return Finding{
			Severity: Critical,
			Keys:     slices.Sorted(slices.Values(d.names)),
			Summary: fmt.Sprintf("%s refused %s together%s while their limits had room: %s.",
				of.service.name, human.Count(len(d.names), "key"), spanPhrase(d), human.List(d.names)),
			Advice: "This is their side, not your quota: back off, and check the status page.",
		}
	},
}

// overloaded says whether the provider's overload is all there is to a key's refusals.
func overloaded(k *key, refusals *dossier) bool {
	if !k.crowded || len(k.causes) > 0 || slices.ContainsFunc(k.limits, func(l *limit) bool { return l.refusals > 0 }) {
		return false
	}
	d := find(k.service.cases, overloadAs429)
	return d != nil && refusals.first > d.first.Add(-time.Minute) && refusals.last < d.last.Add(time.Minute)
}
