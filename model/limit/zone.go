package limit

import (
	"math"
	"strings"

	"ratetop/model/call"
)

// zoneSlack is the room that a zone may seem to have when it refuses a call: that of calls still in flight.
const zoneSlack = inFlightCalls

// roomIn returns how many calls a zone would take after this one, which is negative when it has no room for it.
func (s *Set) roomIn(z *call.Zone, c *Call) (room float64, l *Limit) {
	l = s.limitOf(z.Name, "")
	if !z.Counted || l == nil || l.pool == nil {
		return math.Inf(1), nil
	}
	room = l.Capacity - z.Smaller - 1
	if a := l.pool.allowances[AllowanceOf(l.Scope, c.Ordered)]; a != nil {
		room -= a.limiter.Used(l.timeOf(c))
	}
	return room, l
}

// zoneToBlame returns the zone that refused a call, or nil: the first with no room, as nginx asks them in order, or
// else the fullest if it may have had none. That takes no room at all where a zone that is not counted may be the cause.
func (s *Set) zoneToBlame(c *Call, zones *call.Zones) (fullest *Limit) {
	least, allCounted := math.Inf(1), true
	for i := range zones.List {
		z := &zones.List[i]
		if z.DryRun || z.Status != c.Call.Status {
			continue
		}
		room, l := s.roomIn(z, c)
		if l == nil {
			allCounted = false
			continue
		}
		if room < 0 {
			return l
		}
		// The calls that a zone is delaying are not in the log yet.
		slack := min(zoneSlack, mostSlack*l.Capacity) + c.Blur().Seconds()*l.rate + z.Delayed
		if room < least && (room < slack || isModule(c.Call.Cause)) {
			least, fullest = room, l
		}
	}
	if !allCounted {
		return nil
	}
	return fullest
}

// isModule says whether a name is one of nginx's modules with no zone, as $limit_req_status gives it.
func isModule(name string) bool { return name == "limit_req" || name == "limit_conn" }

// gateOf returns what the zones did to a call that they did not refuse, or nil. What the log says comes first, and
// gets its zone here.
func (s *Set) gateOf(c *Call, zones *call.Zones) *call.Gate {
	var gate call.Gate
	if c.Call.Gate != nil {
		gate = *c.Call.Gate
	}
	stated := c.Call.Gate != nil
	least := math.Inf(1)
	for i := range zones.List {
		z := &zones.List[i]
		room, l := s.roomIn(z, c)
		switch {
		case l == nil || strings.Contains(gate.WouldRefuse+gate.DelayedBy, ":"):
		case z.DryRun && least >= 0 && (room < 0 && !stated || room < least && gate.WouldRefuse != ""):
			least, gate.WouldRefuse = room, z.Name
		case !z.DryRun && z.Delayed > 0 && gate.DelayedBy == "" && !stated && room < z.Delayed, z.Delayed > 0 && isModule(gate.DelayedBy):
			gate.DelayedBy = z.Name
		}
	}
	if gate == (call.Gate{}) {
		return nil
	}
	return new(gate)
}

// passes says whether a call with known zones counts against a limit. A call that a dry run would refuse counts in none
// of its zones.
func (l *Limit) passes(zones *call.Zones, gate *call.Gate) bool {
	z := zones.Named(l.Name)
	return z != nil && (!z.DryRun || gate == nil || gate.WouldRefuse == "")
}
