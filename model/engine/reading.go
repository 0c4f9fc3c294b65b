package engine

import (
	"ratetop/model/call"
	"ratetop/model/limiter"
)

// readings is what replies have stated of one limit.
type readings struct {
	arrived reading // the best guide among those that have arrived
	ordered reading // and among those that have had their turn in time order
	ceiling ceiling // its rises are nil until a reading can be checked
}

// noReadings is shared by the limits that have none, which are most. It is never written to.
var noReadings readings

// A reading is a limit's stated use, and the endpoint that it came from.
type reading struct {
	limiter.Reading
	endpoint *Endpoint
}

// Reading is the reading that stands, in time order.
func (l *Limit) Reading() limiter.Reading { return l.readings.ordered.Reading }

// convert puts what a call stated into r. A usage percentage takes the unit of the profile's limit.
func (l *Limit) convert(r *reading, stated *call.Reading, c *call.Call, p *Endpoint) {
	r.Used, r.Capacity, r.endpoint = stated.Used, stated.Capacity, p
	r.At, r.Arrived, r.ResetAt = max(c.Start(), limiter.NoTime), max(c.Time, limiter.NoTime), 0
	if stated.Unit == call.InPercent && l.Unit != call.InPercent {
		r.Used, r.Capacity = stated.Used*l.Capacity/100, l.Capacity
	}
	if l.bucket && r.Used > r.Capacity {
		r.Used = r.Capacity
	}
	if stated.Reset >= 0 && c.Time != 0 {
		r.ResetAt = c.Time.Add(stated.Reset)
	}
}

// keep replaces held by next, unless held is the better guide.
//
// A bucket may be per API, so the fullest of the endpoints' readings stands for the key: that is right either way.
// Among calls that overlapped, the order of the replies is not the order in which the server counted them.
func (l *Limit) keep(held, next *reading) {
	switch {
	case held.At == 0:
	case !l.bucket && l.Scope != call.PerEndpoint:
		if next.At < held.At {
			return
		}
	case next.endpoint == held.endpoint && next.At >= held.Arrived:
	case next.At >= held.At && next.Used*held.Capacity >= held.Used*next.Capacity:
	case next.At >= held.At && l.bucket: // only held has aged
		if next.Used*held.Capacity < l.limiter.Aged(held.Reading, next.At)*next.Capacity {
			return
		}
	default:
		t := max(held.At, next.At)
		if l.limiter.Aged(next.Reading, t)*held.Capacity < l.limiter.Aged(held.Reading, t)*next.Capacity {
			return
		}
	}
	*held = *next
}
