package otlp

import "time"

const (
	// batchDelay is how late a span can come: SDKs send every 5 s.
	batchDelay = 6 * time.Second
	// releaseEvery is how often a receiver looks for entries that have waited enough.
	releaseEvery = 250 * time.Millisecond
	// Delay is how late a span can be delivered: its batch is late, and it then waits for its parent.
	Delay = 2*batchDelay + 4*releaseEvery
	// maxAhead is how many entries can be delivered before earlier ones. The engine's reorder buffer has room for twice as many.
	maxAhead = 4096
)

// A hold is a joiner for live batches. It goes by when they came, since the senders' clocks may be off.
type hold struct {
	joiner
	arrivals []arrival
	ahead    int
}

// An arrival is the batches of one moment.
type arrival struct {
	wall   time.Time
	latest uint64
	ahead  int
}

func (h *hold) take(b *batch, now time.Time) {
	if n := len(h.arrivals); n == 0 || now.Sub(h.arrivals[n-1].wall) >= releaseEvery {
		h.arrivals = append(h.arrivals, arrival{wall: now})
	}
	a := &h.arrivals[len(h.arrivals)-1]
	for i := range b.entries {
		a.latest = max(a.latest, b.entries[i].at)
	}
	went := h.add(b, maxAhead-h.ahead)
	a.ahead += went
	h.ahead += went
}

// age passes on what no batch can still come before.
func (h *hold) age(now time.Time) {
	for len(h.arrivals) > 0 && now.Sub(h.arrivals[0].wall) >= batchDelay {
		h.release(h.arrivals[0].latest)
		h.ahead -= h.arrivals[0].ahead
		h.arrivals = h.arrivals[1:]
	}
}
