package assemble

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/stamp"
)

// recordWithin is how soon a complete record must follow another line to be of the same response. A retry takes longer.
const recordWithin = 20 * time.Millisecond

var repeatOfCountedCall = rule{
	name: "another statement's line about a call that has a complete record",
	kind: format.Response,
	fragment: func(j *Joiner, f *Fragment) bool {
		if !j.mayRepeat(f) || !j.counted.repeatedBy(f) {
			return false
		}
		j.current = nil
		return true
	},
	sample: "2026-12-25 15:00:00.1 INFO url=https://h/a status=429\n2026-12-25 15:00:00.2 ERROR sync failed: HTTP 429",
	want:   "429 /a",
}

var recordAfterTrace = rule{
	name: "a complete record, which replaces the fragments before it because it tells more",
	call: func(j *Joiner, c Call) verdict {
		for i, x := range slices.Backward(j.open) {
			sameRequest := x.request == c.Request || x.request == 0 && c.Status >= 400
			if x.done || !sameRequest || !sameStatus(x.status, c.Status) || x.at().At == 0 || c.Time.Sub(x.at().At).Abs() > recordWithin {
				continue
			}
			j.open = slices.Delete(j.open, i, i+1)
			j.discard(x)
			if j.counted.repeatedByRecord(c) {
				return drop
			}
			j.counted.add(c.Call, c.Statement)
			return count
		}
		return undecided
	},
	sample: "2026-12-25 15:00:00.10 WARN got HTTP 429\n2026-12-25 15:00:00.11 INFO url=https://h/a status=429",
	want:   "429 /a",
}

var secondRecord = rule{
	name: "another statement's complete record of the same call",
	call: func(j *Joiner, c Call) verdict {
		if j.counted.repeatedByRecord(c) {
			return drop
		}
		return undecided
	},
	sample: "2026-12-25 15:00:00.10 INFO url=https://h/a status=429\n2026-12-25 15:00:00.11 ERROR sync failed url=https://h/a status=429",
	want:   "429 /a",
}

// countedCalls remembers the latest calls that had a complete record, since other lines may repeat them.
type countedCalls struct {
	ring [16]countedCall
	next uint8
}

type countedCall struct {
	at          call.Instant
	line        int64
	request, id uint64
	loggedBy    statements
	status      call.Status
}

func (w *countedCalls) add(c *call.Call, statement uint32) {
	slot := &w.ring[w.next%uint8(len(w.ring))]
	slot.at, slot.line, slot.request, slot.id, slot.status = c.Time, c.Line, c.Request, c.ID, c.Status
	slot.loggedBy = statements{}
	slot.loggedBy[0] = statement
	w.next = (w.next + 1) % uint8(len(w.ring))
}

// repeatedBy reports whether the fragment repeats one of the calls, and notes its statement there.
func (w *countedCalls) repeatedBy(f *Fragment) bool {
	for back := range len(w.ring) {
		old := &w.ring[(int(w.next)+len(w.ring)-1-back)%len(w.ring)]
		if old.at != 0 && sameStatus(old.status, f.Status) && (f.Request == 0 || f.Request == old.request) && !old.loggedBy.has(f.Statement) &&
			f.Line-old.line <= maxDistance && near(f.at(), stamp.Stamp{At: old.at}) {
			old.loggedBy.add(f.Statement)
			return true
		}
	}
	return false
}

// repeatedByRecord is repeatedBy for a complete record.
func (w *countedCalls) repeatedByRecord(c Call) bool {
	if c.Statement == 0 || c.Request == 0 {
		return false
	}
	for i := range w.ring {
		old := &w.ring[i]
		if old.request != c.Request || old.status != c.Status || old.loggedBy.has(c.Statement) || c.Line-old.line > maxDistance {
			continue
		}
		gap := c.Time.Sub(old.at).Abs()
		if c.ID != 0 && c.ID == old.id && gap <= time.Second || (c.ID == 0 || old.id == 0) && gap <= recordWithin {
			old.loggedBy.add(c.Statement)
			return true
		}
	}
	return false
}
