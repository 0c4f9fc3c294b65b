package metric

import (
	"unique"

	"ratetop/model/call"
)

// A keyCaller is the caller that counters of calls have for a key. Gauges, durations and waits often have fewer labels
// than the counters beside them, and would otherwise make a second row for the same key.
type keyCaller struct {
	caller   call.Caller
	manyKeys bool
	manyJobs bool
}

type keyCallerID struct{ scope, key string }

// noteCaller records the caller of a series of calls under its key, and under the names that a series without a key
// would get.
func (m *Meter) noteCaller(s *series, target string) {
	c := s.caller.Value()
	for _, key := range [...]string{c.Key, s.family.meaning.owner, target} {
		id := keyCallerID{s.family.scope, key}
		if h := m.keyCallers[id]; h != nil {
			h.manyKeys = h.manyKeys || h.caller.Key != c.Key || h.caller.Host != c.Host
			h.manyJobs = h.manyJobs || h.caller.Job != c.Job
		} else if len(m.keyCallers) < maxSeries {
			m.keyCallers[id] = &keyCaller{caller: c}
		}
	}
}

// callerFor returns the caller that a series belongs with, and whether any calls are counted for it.
func (m *Meter) callerFor(s *series) (unique.Handle[call.Caller], bool) {
	c := s.caller.Value()
	h := m.keyCallers[keyCallerID{s.family.scope, c.Key}]
	if h == nil || h.manyKeys || c.Host != "" && c.Host != h.caller.Host {
		return s.caller, h != nil && c.Host != ""
	}
	at := h.caller
	if !c.JobGuessed || h.manyJobs {
		at.Job, at.JobGuessed = c.Job, c.JobGuessed
	}
	if at == c {
		return s.caller, true
	}
	return unique.Make(at), true
}
