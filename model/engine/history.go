package engine

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	incidentGap  = time.Minute
	maxIncidents = 100 // a key; past that the smallest is dropped

	// A key has MaxPoints while the total allows, and never fewer than minPoints.
	minPoints, MaxPoints, totalPoints = 8, 768, 400_000

	// maxRecent is the length of Snapshot.Recent.
	maxRecent = 500
)

// history is a key's past, for the dashboard and postmortems.
type history struct {
	timeline  snapshot.Timeline
	incidents []snapshot.Incident
}

func (k *Key) remember(c *Facts, keys int) {
	if k.history == nil {
		k.history = new(history)
	}
	h := k.history
	p := snapshot.Point{At: c.At - c.At%call.Instant(time.Second), Seconds: 1, Calls: uint32(c.Calls)}
	for i, fill := range c.Fills {
		p.Peak[i] = int8(max(min(fill*100+0.5, 127), call.Unknown))
	}
	switch class := c.Call.Class; {
	case class == call.Throttled:
		p.Refused = p.Calls
	case class == call.Unauthorized, class == call.Forbidden, call.ServerDown(c.Call.Status, class):
		p.Failed = p.Calls
	}
	snapshot.Record(&h.timeline, p, min(max(totalPoints/keys, minPoints), MaxPoints))
	if failed := c.Run.Denied + c.Run.Unavailable; failed > 0 || p.Refused > 0 {
		h.addToIncident(c.At.Time(), int64(p.Refused), failed)
	}
}

func (h *history) addToIncident(t time.Time, refused, failed int64) {
	n := len(h.incidents)
	if n == 0 || t.Sub(h.incidents[n-1].To) > incidentGap {
		if n == maxIncidents {
			least := slices.MinFunc(h.incidents, func(a, b snapshot.Incident) int { return int(a.Refused + a.Failed - b.Refused - b.Failed) })
			i := slices.Index(h.incidents, least)
			h.incidents = slices.Delete(h.incidents, i, i+1)
		}
		h.incidents = append(h.incidents, snapshot.Incident{From: t, To: t})
	}
	in := &h.incidents[len(h.incidents)-1]
	in.Refused += refused
	in.Failed += failed
	if t.After(in.To) {
		in.To = t
	}
}

// recentCalls holds the latest calls of all keys.
type recentCalls struct {
	ring   []call.Call
	next   int
	listed []call.Call // nil once a call has come since
}

func (r *recentCalls) add(c *call.Call) {
	r.listed = nil
	if len(r.ring) < maxRecent {
		r.ring = append(r.ring, *c)
		return
	}
	r.ring[r.next] = *c
	r.next = (r.next + 1) % maxRecent
}

func (r *recentCalls) list() []call.Call {
	if r.listed == nil {
		r.listed = slices.Concat(r.ring[r.next:], r.ring[:r.next])
	}
	return r.listed
}
