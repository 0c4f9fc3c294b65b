package engine

import (
	"cmp"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// UnknownCause names the cause of refusals that no limit explains.
const UnknownCause = "unknown"

// maxCauses caps the names that replies can give to a key's refusals.
const maxCauses = 32

// unexplained is the latest run of refusals that no limit explained. Refusals come back sooner than the accepted calls
// that started with them, so an estimate may show why only afterwards.
type unexplained struct {
	count int64
	at    call.Instant
}

// Explained is refusals of unknown cause that have turned out to be a limit's.
type Explained struct {
	Limit    *Limit
	Refusals int64
}

// blameRank orders limits that are full together: what the reply states comes before an estimate, and a quota before
// a bucket, since it blocks for longer. A learned limit comes last.
type blameRank int

func (l *Limit) blameRank(hasReading bool) blameRank {
	if l.Learned != nil && !hasReading {
		return 1
	}
	rank := blameRank(3)
	if l.Costed() && l.Cost <= 0 {
		rank-- // what the call needed is a guess
	}
	if !l.bucket {
		rank += 2
	}
	if hasReading {
		rank += 4
	}
	return rank
}

// blame counts a refusal against its cause. What the reply itself blames comes first.
func (k *Key) blame(c *Facts) {
	c.Cause = c.Call.Cause
	if c.Cause != "" {
		c.Blamed, c.HasRoom = cmp.Or(k.limitOf(c.Cause, c.Model), k.Limit(c.Cause)), false
	}
	if c.Blamed != nil {
		c.Cause = c.Blamed.ID()
		if c.Blamed.Costed() {
			c.Blamed.noteNeed(c)
		}
	}
	if c.Cause == "" && c.Call.Unsized != nil {
		c.Cause, c.HasRoom = c.Call.Unsized.Name, false
	}
	f := k.failures
	f.cause = c.Cause
	if c.Blamed != nil && c.Blamed.Learned != nil {
		c.Blamed.refused(c)
	}
	if !c.Counted {
		return
	}
	k.Refusals += c.Calls
	switch {
	case c.Blamed != nil:
		c.Blamed.Refusals += c.Calls
	case c.Cause != "":
		f.causes = AddCause(f.causes, c.Cause, c.Calls)
	case c.At.Sub(f.unexplained.at) > 2*time.Second:
		f.unexplained = unexplained{c.Calls, c.At}
	default:
		f.unexplained = unexplained{f.unexplained.count + c.Calls, c.At}
	}
}

// explain puts the unexplained refusals down to a limit that an accepted call, started before them, shows to be full.
func (k *Key) explain(c *Facts, l *Limit) {
	if k.failures == nil {
		return
	}
	if u := &k.failures.unexplained; u.count > 0 && c.Start <= u.at {
		c.Events |= OnExplained
		c.Explained = Explained{l, u.count}
		l.Refusals += u.count
		u.count = 0
		k.failures.cause = l.ID()
	}
}

// AddCause counts refusals in a list of causes, as far as its cap allows.
func AddCause(causes []snapshot.Cause, name string, n int64) []snapshot.Cause {
	if i := slices.IndexFunc(causes, func(c snapshot.Cause) bool { return c.Limit == name }); i >= 0 {
		causes[i].Count += n
	} else if len(causes) < maxCauses {
		causes = append(causes, snapshot.Cause{Limit: name, Count: n})
	}
	return causes
}

// RankCauses sorts causes, most first. What they leave of all refusals is of unknown cause.
func RankCauses(causes []snapshot.Cause, refusals int64) []snapshot.Cause {
	for _, c := range causes {
		refusals -= c.Count
	}
	if refusals > 0 {
		causes = append(causes, snapshot.Cause{Limit: UnknownCause, Count: refusals})
	}
	slices.SortStableFunc(causes, func(a, b snapshot.Cause) int { return cmp.Compare(b.Count, a.Count) })
	return causes
}

// throttledBy lists the causes of refusals. Those that still wait for their turn go with the latest that is known.
func (k *Key) throttledBy(throttled int64) []snapshot.Cause {
	var causes []snapshot.Cause
	for _, c := range k.causes() {
		name, _ := SplitLimitID(c.Limit)
		causes = AddCause(causes, name, c.Count)
	}
	for _, l := range k.Limits {
		n := l.Refusals
		if waiting := throttled - k.Refusals; waiting > 0 && l.ID() == k.latestCause() {
			n += waiting
		}
		if n > 0 {
			causes = AddCause(causes, l.Name, n)
		}
	}
	return RankCauses(causes, throttled)
}

// latestCause names the limit behind the latest refusal. Until that has had its turn, its own readings tell.
func (k *Key) latestCause() string {
	f := k.failures
	if f.refusedAt > k.at {
		for _, l := range slices.Backward(k.Limits) {
			if r := &l.readings.arrived; r.Arrived >= f.refusedAt && l.full(r.Used, r.Capacity, true) {
				return l.ID()
			}
		}
	}
	return f.cause
}
