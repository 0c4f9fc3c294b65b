package whatif

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/limit"
	"ratetop/model/message"
)

// A rateOf is the use a second to plan with for a limit.
type rateOf func(l serverLimit) float64

func exactly(l serverLimit) float64 { return call.Rate(l.Limit) }

// fullShare is all of a limit's rate, with room for rounding.
const fullShare = 1.001

func safely(l serverLimit) float64 {
	rate, _ := limit.Safe(l.Limit, l.learned)
	return rate
}

// meanCost is what a request of a job, or with nil of any job, uses of a limit. The calls to routes whose limit
// refused some can come in a row, so the other routes' do not lower it.
func (s *replay) meanCost(l *serverLimit, of *engine.Job) float64 {
	var cost, requests float64
	for i, j := range s.demand.jobs {
		if of != nil && i != of.Number {
			continue
		}
		for _, r := range j.requests {
			if l.source.Refusals > 0 && !r.route.passes(l) {
				continue
			}
			cost += r.cost(l)
			requests++
		}
	}
	return cost / max(requests, 1)
}

// leastLeft is the part of a limit that an unseen consumer is taken to leave, however fast it is.
const leastLeft = 0.1

// lastingRate is the calls a second that the key's limits allow for ever, beside any unseen consumer, to calls that
// cost what a job's do, or with nil what all do. It is 0 if no limit has a rate.
func (s *replay) lastingRate(rateOf rateOf, of *engine.Job) (calls float64) {
	for _, l := range s.server.limits {
		if !l.binding || exactly(l) == 0 {
			continue
		}
		if cost := s.meanCost(&l, of); cost > 0 {
			left := max(rateOf(l)-s.server.unseen*unseenWork.cost(&l), leastLeft*rateOf(l))
			calls = min(cmp.Or(calls, left/cost), left/cost)
		}
	}
	return calls
}

// A routeRate is the calls a second that a limit allows on a route for ever.
type routeRate struct {
	route string
	rate  float64
}

// maxPacedRoutes is as many paces of one job as a reader will set.
const maxPacedRoutes = 3

// refusedRoutes lists the routes on which a limit of their own may have refused a job. It is empty for a job with
// calls on one route only, whose own pace does the same.
func (s *replay) refusedRoutes(of *engine.Job) (routes []routeRate) {
	requests := s.demand.jobs[of.Number].requests
	for _, l := range s.server.limits {
		if l.source.Refusals == 0 || l.Unit != call.InCalls || exactly(l) == 0 || l.Routes == nil && l.Scope != call.PerEndpoint {
			continue
		}
		for _, r := range requests {
			if r.refusals == 0 || !r.governed(&l) || len(routes) == maxPacedRoutes {
				continue
			}
			found := routeRate{r.route.endpoint.Name, safely(l)}
			if l.Scope != call.PerEndpoint {
				found.route = l.Routes.Name
			}
			if slices.ContainsFunc(routes, func(listed routeRate) bool { return listed.route == found.route }) {
				continue
			}
			if !slices.ContainsFunc(requests, func(other request) bool { return !other.route.named(found.route, s.server) }) {
				break
			}
			routes = append(routes, found)
		}
	}
	return routes
}

// slowdowns are the multiples of the fastest lasting pace that a search tries.
var slowdowns = []float64{1, 1.04, 1.08, 1.2, 1.4, 1.6, 1.8, 2, 2.5, 3, 4, 5, 6, 8, 10, 15, 20}

// fastestRate is the calls a second at which a search starts when no limit has a rate.
const fastestRate = 10

// paceAt is the pace of a step of the search that starts at so many calls a second.
func paceAt(rate float64, step int) time.Duration {
	return min(limit.Pace(cmp.Or(rate, fastestRate)/slowdowns[step]), maxDelay)
}

// burstShare is the part of a bucket that a shared limit may take at once. The rest absorbs uneven timers.
const burstShare = 0.8

// safeBurst is the calls that may go at once on top of a steady pace, rounded down to one digit. A window has room
// only for what that pace leaves of it.
func (s *replay) safeBurst(pace time.Duration) int {
	burst := float64(maxSharedCalls)
	for _, l := range s.server.limits {
		cost := s.meanCost(&l, nil)
		if !l.binding || cost <= 0 {
			continue
		}
		_, size := limit.Safe(l.Limit, l.learned)
		room := size / cost
		if l.Track() != call.BucketTrack {
			room -= float64(l.Window)/float64(pace) + l.Window.Seconds()*s.server.unseen*unseenWork.cost(&l)/cost
		}
		burst = min(burst, burstShare*room)
	}
	burst = max(burst, 1)
	unit := math.Pow(10, math.Floor(math.Log10(burst)))
	return int(math.Floor(burst/unit) * unit)
}

// paceCaveat warns of a pace that works only because the runs end before the limit fills.
func (s *replay) paceCaveat(changes []Change) message.Text {
	var lasting, share float64
	for i, c := range s.changesByJob(changes) {
		switch {
		case c.OwnKey:
		case c.Shared.Capacity > 0:
			lasting = s.lastingRate(exactly, nil)
			share = call.Rate(c.Shared) / lasting
		case c.Pace > 0:
			if rate := s.lastingRate(exactly, s.key.Jobs[i]); rate > 0 {
				lasting = rate
				share += 1 / (c.Pace.Seconds() * rate)
			}
		}
	}
	if lasting == 0 || share <= fullShare {
		return message.Text{}
	}
	return message.New("%s sustains one call per %s in all, so a faster pace holds only for runs no longer than these.",
		message.Name(s.key.Name), message.Duration(call.Seconds(1/lasting)))
}

// learnedNote says which of the limits were learned from the log, or is empty.
func (s *server) learnedNote() message.Text {
	var names message.Names
	learned := message.New("learned from the log")
	for _, l := range s.limits {
		if l.learned == nil {
			continue
		}
		names = append(names, strconv.Quote(l.Name))
		if !l.learned.Confident {
			learned = message.New("learned from the log with low confidence")
		}
	}
	if len(names) == 0 {
		return message.Text{}
	}
	return message.New("is replayed against %s, %s; a suggested pace takes the slowest rate that fits", names, learned)
}
