package limit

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

// A suspect is a limit that was full when a call was refused.
type suspect struct {
	*Limit
	use use
}

// blameOrder decides between limits that are full together: the first test that only one of two passes. With none, the
// key's first limit gets the blame, as a gateway's first does; among learned limits of different scopes, the one with
// least room.
var blameOrder = []func(suspect) bool{
	func(s suspect) bool { return s.use.exact }, // what the reply states, before an estimate
	suspect.known, // before a learned limit
	func(s suspect) bool { return s.known() && !s.bucket },    // a quota, which blocks for longer, before a bucket
	func(s suspect) bool { return !s.Costed() || s.Cost > 0 }, // a known need, before a guess at the call's tokens
	suspect.outOfRoom, // before one that only counts as full
}

func (s suspect) outOfRoom() bool {
	return s.Learned != nil || s.Unit != call.InCalls || s.use.used+1 > s.use.capacity
}

func (s suspect) known() bool { return s.use.exact || s.Learned == nil }

func (s suspect) outranks(other suspect) bool {
	if other.Limit == nil {
		return true
	}
	for _, test := range blameOrder {
		if test(s) != test(other) {
			return test(s)
		}
	}
	return s.Learned != nil && other.Learned != nil && (s.Learned.OfHost || other.Learned.OfHost) && s.room() < other.room()
}

func (s suspect) room() float64 { return s.use.capacity - s.use.used }

// unexplained is the latest run of refusals that no limit explained. Refusals come back sooner than the accepted calls
// that started with them, so an estimate may show why only afterwards.
type unexplained struct {
	count int64
	at    call.Instant
}

// unexplainedGap is the longest gap within such a run.
const unexplainedGap = 2 * time.Second

// Explained is refusals of unknown cause that have turned out to be a limit's.
type Explained struct {
	Limit    *Limit
	Refusals int64
}

// blame counts a refusal against its cause: what the reply itself blames, or else the limit that was full, if any.
func (s *Set) blame(c *Call, f *Facts, full *Limit) {
	f.Blamed, f.Cause = full, c.Call.Cause
	if c.Zones != nil && isModule(f.Cause) {
		f.Cause = "" // the zone is worked out, or stays unknown
	}
	if f.Cause != "" {
		f.Blamed, f.HasRoom = s.named(f.Cause, c.Model), false
	}
	if f.Blamed != nil {
		f.Cause = f.Blamed.ID()
		f.Blamed.kind.Blamed(f.Blamed, c)
	}
	if f.Cause == "" && c.Call.Unsized != nil {
		f.Cause, f.HasRoom = c.Call.Unsized.Name, false
	}
	s.latestCause = f.Cause
	if !c.Counted {
		return
	}
	s.Refusals += c.Calls
	switch {
	case f.Blamed != nil:
		f.Blamed.Refusals += c.Calls
	case f.Cause != "":
		s.otherCauses = AddCause(s.otherCauses, f.Cause, c.Calls)
	case c.At.Sub(s.unexplained.at) > unexplainedGap:
		s.unexplained = unexplained{c.Calls, c.At}
	default:
		s.unexplained = unexplained{s.unexplained.count + c.Calls, c.At}
	}
}

// explain puts refusals that had no cause down to a limit.
func (s *Set) explain(l *Limit, refusals int64) Explained {
	l.Refusals += refusals
	s.unexplained.count = 0
	s.latestCause = l.ID()
	return Explained{l, refusals}
}

// LatestCause is the ID of the limit behind the latest refusal, a name that only its reply gave, or empty.
func (s *Set) LatestCause() string { return s.latestCause }

// Unexplained counts the refusals that nothing was blamed for.
func (s *Set) Unexplained() int64 {
	n := s.Refusals
	for _, l := range s.Limits {
		n -= l.Refusals
	}
	for _, c := range s.otherCauses {
		n -= c.Count
	}
	return n
}

// Causes ranks the causes of so many refusals by name. Those that have not had their turn go with the latest limit.
func (s *Set) Causes(refusals int64) []snapshot.Cause {
	var causes []snapshot.Cause
	for _, c := range s.otherCauses {
		name, _ := SplitID(c.Limit)
		causes = AddCause(causes, name, c.Count)
	}
	for _, l := range s.Limits {
		n := l.Refusals
		if refusals > s.Refusals && l.ID() == s.latestCause {
			n += refusals - s.Refusals
		}
		if n > 0 {
			causes = AddCause(causes, l.Name, n)
		}
	}
	return RankCauses(causes, refusals)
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
