package rule

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
)

const (
	// minDuplicates spares a repeat or two, which a person may have meant.
	minDuplicates = 3
	// duplicateWithin covers a double click and a webhook that is delivered twice.
	duplicateWithin = 2 * time.Second
	// A longer run of writes to one item is a stream of updates, not a double click.
	maxDuplicateRun = 4
	// maxWrites caps the recent writes that are kept for one key.
	maxWrites = 64
)

// duplicates is the endpoints to which a job repeated writes.
type duplicates struct{ endpoints names }

func (d duplicates) plus(later duplicates) duplicates {
	return duplicates{d.endpoints.with(later.endpoints...)}
}

// writes is a key's successful writes of the last 2 s, oldest first.
type writes struct{ list []write }

type write struct {
	request, idempotency uint64
	at                   call.Instant
	repeats              int
}

// add returns how often in a row the write has now been repeated.
func (recent *writes) add(w write, c *engine.Facts) int {
	within := duplicateWithin
	if c.Call.Traits.Has(call.CoarseTime) {
		within -= time.Second
	}
	kept := recent.list[:0]
	for _, old := range recent.list {
		switch {
		case c.Start.Sub(old.at) > within:
		case w.request != 0 && w.request == old.request, w.idempotency != 0 && w.idempotency == old.idempotency:
			w.repeats = old.repeats + 1
		default:
			kept = append(kept, old)
		}
	}
	if len(kept) < maxWrites {
		kept = append(kept, w)
	}
	recent.list = kept
	return w.repeats
}

func duplicateRequest() checker {
	var recent table[writes]
	return &rule[duplicates]{
		Rule:      Rule{"duplicate-request", "A write that succeeded is repeated within 2 s on the same item or idempotency key, 3 times or more."},
		on:        engine.OnWrite,
		remembers: &recent,
		see: func(r *rule[duplicates], c *engine.Facts) {
			w := write{idempotency: c.Call.Idempotency, at: c.At}
			if c.Endpoint.Item {
				w.request = c.Request()
			}
			if w.request == 0 && w.idempotency == 0 {
				return
			}
			switch repeats := recent.at(c.Key.Number).add(w, c); {
			case repeats == 0:
			case repeats <= maxDuplicateRun:
				d := r.count(c, 1)
				d.endpoints = d.endpoints.with(c.Endpoint.Name)
			case repeats == maxDuplicateRun+1:
				r.episode(c).partOf(c.Job).excused += 2 * maxDuplicateRun
			}
		},
		judge: atLeast[duplicates](minDuplicates),
		tell: func(v *verdict[duplicates], of subject) (summary, advice message.Text) {
			return message.New("%s repeated %s on %s within 2 s of success: %s.", v.jobNames(), message.Count(v.count, "write"), of.name, message.Names(v.notes.endpoints)),
				message.New("Lock the button while a request is out, and acknowledge webhooks before working on them.")
		},
	}
}
