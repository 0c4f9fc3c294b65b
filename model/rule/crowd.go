package rule

import (
	"slices"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
)

// A crowd is the keys that one allowance of a limit has refused: those behind one address, or any for a shared limit.
type crowd struct {
	address string        // empty for a shared limit
	keys    []*engine.Key // the first maxNames
}

type crowdID struct{ host, limit, address string }

const (
	// maxCrowds caps the crowds that a key can still join. Keys keep those that they are in.
	maxCrowds = 10_000
	// A key is within its own limit if that refused at most one in so many of its calls, as chance alone can.
	callsPerOwnRefusal = 50
)

// isCommon says whether several keys can draw on one allowance of a limit.
func isCommon(l *limit.Limit) bool {
	return l.Scope == call.PerAddress || l.Scope.Broad() == call.Shared
}

func (c *crowd) isSeveral() bool { return c != nil && len(c.keys) > 1 }

func (g *gateway) joinCrowd(who *customer, c *engine.Facts) {
	id := crowdID{c.Key.Host, c.Cause, limit.AllowanceOf(c.Blamed.Scope, &c.Ordered)}
	joined := g.crowds[id]
	if joined == nil {
		if g.crowds == nil || len(g.crowds) >= maxCrowds {
			g.crowds = map[crowdID]*crowd{}
		}
		joined = &crowd{address: id.address}
		g.crowds[id] = joined
	}
	if who.crowds[c.Cause] == joined {
		return
	}
	if who.crowds == nil {
		who.crowds, who.ownLimit = map[string]*crowd{}, map[string]string{}
	}
	who.crowds[c.Cause] = joined
	who.ownLimit[c.Cause] = ownLimit(c)
	if len(joined.keys) < maxNames && !slices.ContainsFunc(joined.keys, func(k *engine.Key) bool { return k.KeyID == c.Key.KeyID }) {
		joined.keys = append(joined.keys, c.Key)
		for _, k := range joined.keys {
			k.Rejudge()
		}
	}
}

// ownLimit is the ID of a limit that counts the call for its key alone, or empty.
func ownLimit(c *engine.Facts) string {
	for _, l := range c.Key.Limits {
		if !isCommon(l) && l.Unit == call.InCalls && call.Defined(l.Limit) && l.Covers(c.Endpoint) {
			return l.ID()
		}
	}
	return ""
}

// keepsWithin says whether a key keeps within a limit of its own, which may be nil. That the limit refused few calls
// is not enough, since another may have refused them first.
func keepsWithin(of subject, own *limit.Limit) bool {
	if own == nil || callsPerOwnRefusal*own.Refusals > of.view.Calls || of.view.First.IsZero() {
		return false
	}
	allowed := own.Size() + call.Rate(own.Limit)*of.view.Last.Sub(of.view.First).Seconds()
	return own.Window > 0 && float64(of.view.Calls) <= allowed
}

// crowdAdvice says who shares the allowance that refused a key, and what would spare them.
func crowdAdvice(of subject, l *limit.Limit, who *customer) message.Text {
	c := who.crowds[l.ID()]
	var peak float64
	for _, k := range c.keys {
		peak = max(peak, peakDemand(k, l))
	}
	keys := message.New("%s", message.Count(len(c.keys), "key"))
	if len(c.keys) == maxNames {
		keys = message.New("at least %s", keys)
	}
	sharing := message.New("It refuses %s that share it", keys)
	remedy := message.New("count by key")
	if c.address != "" {
		sharing = message.New("It refuses %s behind %s", keys, message.Name(c.address))
		remedy = message.New("exempt that address")
	}
	if keepsWithin(of, of.key.Limit(who.ownLimit[l.ID()])) {
		sharing = message.New("%s, though %s is within its own limit", sharing, of.name)
	}
	return message.New("%s: %s, or %s.", sharing, remedy, settingWords(l, peak))
}
