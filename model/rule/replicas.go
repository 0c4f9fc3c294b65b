package rule

import (
	"math"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
)

// A gatewayLog is what one gateway let through of a key's calls between refusals, when its limit was full.
type gatewayLog struct {
	source      string
	first, last call.Instant // of its refusals
	sinceLast   int64        // calls let through since then
	accepted    int64
	refusing    time.Duration // in which those were accepted
}

type gatewayLogs []gatewayLog

const (
	maxGatewayLogs = 32
	// Between refusals further apart than this, the limit may have had room to spare.
	maxRefusalGap = 15 * time.Second
	// minAccepted calls give a rate to within about 5%.
	minAccepted = 20
	// Replicas of one limit let through rates that differ by less than this factor.
	replicaSpread = 1.25
)

func (logs *gatewayLogs) see(c *engine.Facts) {
	if c.Origin != call.FromLog || !c.Timely {
		return
	}
	i := slices.IndexFunc(*logs, func(l gatewayLog) bool { return l.source == c.Call.Source })
	switch {
	case i >= 0:
		(*logs)[i].see(c)
	case c.Is(engine.OnRefusal):
		*logs = append((*logs)[max(len(*logs)+1-maxGatewayLogs, 0):], gatewayLog{source: c.Call.Source, first: c.At, last: c.At})
	}
}

func (l *gatewayLog) see(c *engine.Facts) {
	if !c.Is(engine.OnRefusal) {
		l.sinceLast++
		return
	}
	if gap := c.At.Sub(l.last); gap <= maxRefusalGap {
		l.accepted += l.sinceLast
		l.refusing += gap
	}
	l.last, l.sinceLast = c.At, 0
}

// replicas returns how many logs showed one rate at the same time as the latest did, and that rate. One log that
// follows another, as after rotation, is no replica.
func (logs gatewayLogs) replicas() (n int, rate float64) {
	logs = slices.DeleteFunc(slices.Clone(logs), func(l gatewayLog) bool { return l.accepted < minAccepted || l.refusing <= 0 })
	if len(logs) < 2 {
		return 0, 0
	}
	latest := logs[len(logs)-1].first
	lowest, highest, sum := math.Inf(1), 0.0, 0.0
	for _, l := range logs {
		if l.last > latest {
			own := float64(l.accepted) / l.refusing.Seconds()
			lowest, highest = min(lowest, own), max(highest, own)
			sum += own
			n++
		}
	}
	if n < 2 || highest > replicaSpread*lowest {
		return 0, 0
	}
	return n, sum / float64(n)
}

// replicaWords tells of gateways that each count a key by themselves, if there are several. l may be nil.
func replicaWords(of subject, l *limit.Limit) message.Text {
	if of.gateway == nil || of.gateway.customer(of.key) == nil || l != nil && (isCommon(l) || l.Algorithm == call.Concurrency) {
		return message.Text{}
	}
	n, rate := of.gateway.customer(of.key).logs.replicas()
	if n == 0 {
		return message.Text{}
	}
	// A limit's own rate is more exact than the measured one. A fit to all the logs together has the sum.
	if l != nil {
		for _, exact := range []float64{call.Rate(l.Limit), call.Rate(l.Limit) / float64(n)} {
			if max(exact, rate) < replicaSpread*min(exact, rate) {
				rate = exact
				break
			}
		}
	}
	return message.New("The gateways are replicas that each count alone, so it gets about %s × %s a second", message.Int(n), message.Rate(rate))
}
