package metric

import "slices"

// A link is the calls of one workload to one service in a mesh, where the proxies at both ends count them.
type link struct{ callerReports bool }

type linkID struct{ family, job, host string }

func (m *Meter) noteEnd(s *series, f *facts, received bool) {
	id := linkID{s.family.name, f[jobSlot], f[hostSlot]}
	l := m.links[id]
	if l == nil {
		l = new(link)
		if len(m.links) < maxSeries {
			m.links[id] = l
		}
	}
	if received {
		s.received = l
	} else {
		l.callerReports = true
	}
}

// dropReceiverCopies drops what the called end reports of a link whose calling end reports too. The calling end
// is kept because it also sees the calls that never arrive.
func dropReceiverCopies(observations []observation) []observation {
	return slices.DeleteFunc(observations, func(o observation) bool {
		repeated := o.received != nil && o.received.callerReports
		if repeated {
			o.family.bothEnds = true
		}
		return repeated
	})
}
