package headroom

import (
	"iter"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
	"ratetop/model/snapshot"
)

// A Gap is a time with no call on a key, and how full one of its limits was at each end.
type Gap struct {
	From, To      time.Time
	before, after float64 // percent
	limit         call.Limit
}

// Gaps yields the gaps in a key's timeline, from the limit's first known use up to now. A limit on calls in flight has none,
// since its use ends with the calls.
func Gaps(points []snapshot.Point, g snapshot.Gauge, now time.Time) iter.Seq[Gap] {
	track := g.Track()
	return func(yield func(Gap) bool) {
		if track == call.BucketTrack && g.Window <= 0 {
			return
		}
		gap := Gap{limit: g.Limit}
		endGap := func(at time.Time, percent float64) (more bool) {
			gap.To, gap.after = at, percent
			return gap.From.IsZero() || !at.After(gap.From) || yield(gap)
		}
		for _, p := range points {
			percent := float64(p.Peak[track])
			if percent < 0 {
				continue
			}
			if !endGap(p.At.Time(), percent) {
				return
			}
			gap.From = p.At.Time().Add(time.Duration(p.Seconds) * time.Second)
			gap.before = percent
		}
		present := gap.before
		if g.Basis != snapshot.NoBasis && g.Capacity > 0 {
			present = 100 * g.Fill()
		}
		endGap(now, present)
	}
}

// PercentAt estimates how full the limit was at a time in the gap.
func (g Gap) PercentAt(t time.Time) float64 {
	l := g.limit
	length := g.To.Sub(g.From)
	idle := max(t.Sub(g.From), 0)
	switch {
	case l.Window <= 0:
		return min(g.before, g.after)
	case idle >= l.Window:
		return 0
	case l.Track() == call.BucketTrack:
		return limiter.Drain(g.before, 100/l.Window.Seconds(), idle)
	case length < l.Window && g.after >= g.before: // nothing was given back
		return g.before
	case l.Algorithm == call.FixedWindow && !l.FromFirstCall:
		window := limiter.New(l)
		window.Add(call.InstantOf(g.From), g.before, 0)
		return window.Used(call.InstantOf(t))
	case length < l.Window:
		return g.before + (g.after-g.before)*idle.Seconds()/length.Seconds()
	}
	// A timeline does not say when in the window the calls came, so they are taken to leave it evenly.
	return limiter.Drain(g.before, g.before/l.Window.Seconds(), idle)
}
