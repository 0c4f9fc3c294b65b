package limit

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

// stated is what replies have said of one limit.
type stated struct {
	reading reading  // the best guide among them
	ceiling *ceiling // nil until a reading can be checked against the logged calls
	audit   *audit   // nil unless the limit is audited
}

// A reading is a limit's stated use, with the window that was stated and the endpoint that it came from.
type reading struct {
	limiter.Reading
	window   time.Duration
	endpoint *call.Endpoint
}

// noReading is never written to.
var noReading reading

func (l *Limit) reading() *reading {
	if l.stated == nil {
		return &noReading
	}
	return &l.stated.reading
}

// Reading is the reading that stands, or the zero one.
func (l *Limit) Reading() limiter.Reading { return l.reading().Reading }

// readingIn puts what a call states of the limit into r, and reports whether it states anything. A usage percentage
// takes the unit of the profile's limit.
func (l *Limit) readingIn(c *call.Call, from *call.Endpoint, r *reading) bool {
	for i := len(c.Limits) - 1; i >= 0; i-- {
		said := &c.Limits[i]
		if said.Name != l.Name {
			continue
		}
		r.Used, r.Capacity, r.window, r.endpoint = said.Used, said.Capacity, said.Window, from
		r.At, r.Arrived, r.ResetAt = max(c.Start(), limiter.NoTime), max(c.Time, limiter.NoTime), 0
		if said.Unit == call.InPercent && l.Unit != call.InPercent {
			r.Used, r.Capacity = said.Used*l.Capacity/100, l.Capacity
		}
		if l.bucket && r.Used > r.Capacity {
			r.Used = r.Capacity
		}
		if said.Reset >= 0 && c.Time != 0 {
			r.ResetAt = c.Time.Add(said.Reset)
		}
		return true
	}
	return false
}

// keep makes a reading the one that stands, unless that is the better guide.
func (l *Limit) keep(next *reading) {
	if l.stated == nil {
		l.stated = &stated{reading: *next}
	} else if l.supersedes(next, &l.stated.reading) {
		l.stated.reading = *next
	}
}

// supersedes compares two readings. A bucket may be per API, so the fullest of the endpoints' readings stands for the
// key: that is right either way. Among calls that overlapped, the order of the replies is not the order in which the
// server counted them, so there too the fuller one stands.
func (l *Limit) supersedes(next, held *reading) bool {
	switch {
	case !l.bucket && l.Scope != call.PerEndpoint:
		return next.At >= held.At
	case next.endpoint == held.endpoint && next.At >= held.Arrived:
		return true
	case next.At >= held.At && next.Used*held.Capacity >= held.Used*next.Capacity:
		return true
	}
	t := max(held.At, next.At)
	return l.limiter.Aged(next.Reading, t)*held.Capacity >= l.limiter.Aged(held.Reading, t)*next.Capacity
}
