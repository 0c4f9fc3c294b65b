package whatif

import (
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
)

// work is what a call asks of the server.
type work struct {
	route   *route // nil for a call that is not in the logs
	latency time.Duration
	costs   *costs // nil for a call to no model, on a key with no limit on tokens or points
}

// costs is a call's model, and its tokens or points.
type costs struct {
	model string
	of    map[*limit.Limit]float64 // where it is known
}

func costsOf(c *engine.Facts) *costs {
	var own *costs
	if c.Model != "" {
		own = &costs{model: c.Model}
	}
	for _, l := range c.Key.Limits {
		if !l.Costed() || !l.Governs(c.Model) {
			continue
		}
		cost := l.Cost
		if cost < 0 && l == c.Blamed && c.Call.Wait > 0 {
			cost = neededByWait(c.Call, l)
		}
		if cost < 0 {
			continue
		}
		if own == nil {
			own = new(costs)
		}
		if own.of == nil {
			own.of = map[*limit.Limit]float64{}
		}
		own.of[l] = cost
	}
	return own
}

// neededByWait is what a refused call must have cost for its wait to last until it fits, or Unknown.
func neededByWait(c *call.Call, l *limit.Limit) float64 {
	for _, r := range c.Limits {
		if r.Name == l.Name && l.Track() == call.BucketTrack {
			return min(r.Capacity-r.Used+c.Wait.Seconds()*call.Rate(l.Limit), r.Capacity)
		}
	}
	return call.Unknown
}

// governed says whether a limit counts the work.
func (w work) governed(l *serverLimit) bool {
	model := ""
	if w.costs != nil {
		model = w.costs.model
	}
	return l.source.Governs(model) && w.route.passes(l)
}

// cost is how much of a limit the work uses. Where the log does not say, it is taken to be the usual.
func (w work) cost(l *serverLimit) float64 {
	switch {
	case !w.governed(l):
		return 0
	case l.Unit == call.InCalls:
		return 1
	case l.Unit == call.InSeconds:
		return w.latency.Seconds()
	case w.costs != nil:
		if cost, ok := w.costs.of[l.source]; ok {
			return cost
		}
	}
	return l.source.UsualCost()
}

// need is how much of a limit must be left for the work to start. Of call time, any will do.
func (w work) need(l *serverLimit) float64 {
	if l.Unit == call.InSeconds {
		return 1e-6
	}
	return w.cost(l)
}

// waitsVary says whether a limit's waits depend on when it is hit and by what, as those of a plain bucket hardly do.
func waitsVary(l *limit.Limit) bool {
	return l.Track() != call.BucketTrack || l.Costed() || l.Model() != ""
}
