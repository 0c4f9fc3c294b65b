package rule

import (
	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/retry"
	"ratetop/model/snapshot"
)

// One repeat of a URL with a new key can be a new write.
const minUnsafeRetries = 2

// writeRetries says whether a job was seen to change the idempotency key between tries.
type writeRetries struct{ newKey bool }

func (w writeRetries) plus(later writeRetries) writeRetries {
	return writeRetries{w.newKey || later.newKey}
}

func unsafeWriteRetry() checker {
	return &rule[writeRetries]{
		Rule: Rule{"unsafe-write-retry", "A POST or PATCH is retried with a new idempotency key, or with none logged after a timeout or a 5xx, twice or more."},
		on:   engine.OnRetry,
		see: func(r *rule[writeRetries], c *engine.Facts) {
			f, method := c.Retry.Of, c.Endpoint.Method
			switch {
			case method != "POST" && method != "PATCH", c.Retry.Tie == retry.Guessed, c.AsksModel(), f.Class == call.Unauthorized, f.Class == call.Forbidden:
			case f.Idempotency != 0 && f.Idempotency == c.Call.Idempotency:
				r.episode(c).partOf(c.Job).excused++
			case f.Idempotency != 0:
				r.count(c, 1).newKey = true
			case f.Class == call.Throttled || f.Class != call.NoResponse && f.Status < 500: // it never ran
			case !c.Call.Traits.Has(call.CoarseTime) || f.Tries > 1:
				r.count(c, 1)
			}
		},
		judge: func(e *episode[writeRetries]) verdict[writeRetries] {
			if v := e.guilty(minUnsafeRetries, snapshot.Warning); v.notes.newKey {
				return v
			}
			return e.guilty(minUnsafeRetries, snapshot.Info)
		},
		tell: func(v *verdict[writeRetries], of subject) (summary, advice message.Text) {
			writes := message.Count(v.count, "write")
			if v.notes.newKey {
				return message.New("%s retried %s on %s with a new idempotency key, so they can be applied twice.", v.jobNames(), writes, of.name),
					message.New("Make the key once for each write, outside the retry loop.")
			}
			return message.New("%s retried %s on %s with no idempotency key in the log.", v.jobNames(), writes, of.name),
				message.New("If the write must not happen twice, send one idempotency key with every try, and log it.")
		},
	}
}
