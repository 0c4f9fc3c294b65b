package retry

import (
	"time"

	"ratetop/model/call"
)

// A Wait is a time in which a job was told not to call an endpoint, or one model through it.
type Wait struct {
	From   call.Instant
	Length time.Duration // of the Retry-After that ends last
	until  call.Instant
	model  string
	next   *Wait
}

// maxWaits caps a row's waits, of which each model has one.
const maxWaits = 16

// waitSlack is how much of a wait may be lost to rounding.
func waitSlack(t call.Traits) time.Duration {
	slack := 50 * time.Millisecond
	if t.Has(call.CoarseTime) {
		slack += time.Second
	}
	if t.Has(call.CoarseWait) {
		slack += time.Second
	}
	return slack
}

// noteWait marks a call that starts within its model's wait.
func (c *try) noteWait() {
	model := call.ModelOf(c.Call)
	for w := c.row.wait; w != nil; w = w.next {
		if w.model == model && c.Start < w.until {
			c.facts.InWait, c.facts.Wait = true, *w
		}
	}
}

// waitFor returns a model's wait. At the cap it takes over the one that ends first.
func (row *Row) waitFor(model string) *Wait {
	first, n := row.wait, 0
	for w := row.wait; w != nil; w = w.next {
		if w.model == model {
			return w
		}
		if w.until < first.until {
			first = w
		}
		n++
	}
	if n == maxWaits {
		*first = Wait{model: model, next: first.next}
		return first
	}
	row.wait = &Wait{model: model, next: row.wait}
	return row.wait
}

func (c *try) extendWait() {
	w := c.row.waitFor(call.ModelOf(c.Call))
	if !c.facts.InWait {
		w.From = c.At
	}
	if until := c.At.Add(c.Call.Wait - waitSlack(c.Call.Traits)); until > w.until {
		w.until, w.Length = until, c.Call.Wait
		c.row.waitsUntil = max(c.row.waitsUntil, until)
	}
}
