package snapshot

import "ratetop/model/call"

// Spent is the use of a limit that the jobs' Stats cannot tell: one of a model, or of tokens or points.
type Spent struct {
	Model string // empty for a limit of no model
	ByJob map[string]float64
	Total float64 // 0 when the costs of some job are not known
}

// Model is the model that the limit is of, or empty.
func (g Gauge) Model() string {
	if g.Spent == nil {
		return ""
	}
	return g.Spent.Model
}

// Share is a job's part in all that was spent of a limit, in the limit's unit, or Unknown. With no limit, it is
// its part in the logged calls.
func (k *Key) Share(job *Row, g *Gauge) float64 {
	part, whole := float64(job.Calls), float64(k.Calls)
	switch {
	case g == nil:
	case g.Unseen < 0, g.WithOthers:
		return call.Unknown
	case g.Spent != nil:
		part, whole = g.Spent.ByJob[job.Name], g.Spent.Total
	case g.Unit == call.InSeconds:
		part, whole = job.Busy.Seconds(), k.Busy.Seconds()
	case g.Unit != call.InCalls:
		return call.Unknown
	case !call.CountsRefused(g.Limit):
		part, whole = part-float64(job.Throttled), whole-float64(k.Throttled)
	}
	if whole <= 0 {
		return call.Unknown
	}
	if g != nil {
		part *= 1 - g.Unseen
	}
	return part / whole
}

// Tightest returns the limit that the key's jobs compete for: the one that refused most, else the one that came
// nearest to full. It is nil when shares of none are known, or when those of the one that refused most are not.
func (k *Key) Tightest() (tightest *Gauge) {
	for i := range k.Limits {
		g := &k.Limits[i]
		if g.Refusals == 0 && !k.HasShares(g) {
			continue
		}
		if tightest == nil || g.Refusals > tightest.Refusals || g.Refusals == tightest.Refusals && g.Peak/g.Capacity > tightest.Peak/tightest.Capacity {
			tightest = g
		}
	}
	if tightest == nil || !k.HasShares(tightest) {
		return nil
	}
	return tightest
}

// HasShares says whether it is known who spends a limit.
func (k *Key) HasShares(g *Gauge) bool { return len(k.Jobs) > 0 && k.Share(&k.Jobs[0], g) >= 0 }
