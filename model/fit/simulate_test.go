package fit

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/limiter"
)

const epoch call.Instant = 1_800_000_000e9

// A scenario is a server, a client and the way that their calls are logged.
type scenario struct {
	limits  []call.Limit
	refuses func(at float64) bool // whatever the rate
	rate    float64               // of the client's first attempts, a second
	seconds float64
	takes   float64 // the mean seconds of an accepted call
	pacing  string  // "workers", "poisson" or "batches"
	retry   string  // "none", "at once", "fixed", "backoff" or "retry-after"
	view    string  // "timed", "untimed" or "coarse"
	headers bool    // replies state the first limit's use
	midway  bool    // the log lacks the first fifth of the calls
	logged  float64 // the share of calls that are, or 0 for all
}

func (s scenario) String() string {
	text := fmt.Sprintf("%s, retry %s, %s, headers %v, midway %v", s.pacing, s.retry, s.view, s.headers, s.midway)
	for _, l := range s.limits {
		text += "; " + limitText(l)
	}
	return text
}

func limitText(l call.Limit) string {
	return fmt.Sprintf("%v %v at %.4g/s (%.4gs, first %v, all %v)", l.Algorithm, l.Capacity, call.Rate(l), l.Window.Seconds(), l.FromFirstCall, call.CountsRefused(l))
}

func oneOf[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func drawLimit(r *rand.Rand, a call.Algorithm) call.Limit {
	l := call.Limit{Algorithm: a, Counts: call.CountsAccepted, Capacity: float64(5 + r.IntN(56))}
	switch a {
	case call.LeakyBucket:
		l.Capacity = float64(1 + r.IntN(40))
		l.Window = call.Seconds(l.Capacity / (0.5 + 10*r.Float64()))
	case call.Concurrency:
		l.Capacity = float64(1 + r.IntN(8))
	default:
		l.Window = time.Second * oneOf[time.Duration](r, 1, 2, 5, 7, 10, 13, 30, 60, 60, 900, 3600, 86400)
		l.FromFirstCall = a != call.SlidingWindow && r.IntN(2) == 0
		l.Counts = oneOf(r, call.CountsAccepted, call.CountsAll)
	}
	return l
}

func drawScenario(r *rand.Rand, a call.Algorithm) scenario {
	l := drawLimit(r, a)
	s := scenario{
		limits: []call.Limit{l}, takes: 0.06, rate: call.Rate(l) * (1.1 + r.Float64()),
		pacing: oneOf(r, "workers", "poisson", "batches"),
		retry:  oneOf(r, "none", "at once", "fixed", "backoff", "retry-after"),
		view:   oneOf(r, "timed", "timed", "untimed", "coarse"),
		midway: r.IntN(4) == 0, headers: a != call.Concurrency && r.IntN(5) == 0,
	}
	if a == call.Concurrency {
		s.takes, s.view, s.rate, s.seconds = 0.8, "timed", 1.5*l.Capacity, 300/l.Capacity
		return s
	}
	if l.Counts == call.CountsAll && a != call.FixedWindow {
		s.rate = call.Rate(l) * (0.8 + 0.3*r.Float64()) // any faster, and it is never let in again
	}
	s.seconds = max(8*l.Window.Seconds(), 300/s.rate)
	return s
}

type attempt struct {
	at     float64
	tries  int
	worker bool // its end starts another call
}

func (s scenario) firstAttempts(r *rand.Rand) (queue []attempt) {
	switch s.pacing {
	case "workers":
		for range s.workers() {
			queue = append(queue, attempt{at: r.Float64() / 10, worker: true})
		}
	case "poisson":
		for at := 0.0; at < s.seconds; at += r.ExpFloat64() / s.rate {
			queue = append(queue, attempt{at: at})
		}
	case "batches":
		for at := 0.0; at < s.seconds; {
			size := 5 + r.IntN(40)
			for i := range size {
				queue = append(queue, attempt{at: at + (float64(i)+r.Float64())/s.rate/8})
			}
			at += float64(size) / s.rate * (0.5 + r.Float64())
		}
	}
	slices.SortFunc(queue, func(a, b attempt) int { return cmp.Compare(a.at, b.at) })
	return queue
}

func (s scenario) workers() int { return 4 + int(2*s.rate*s.takes) }

// delay is how long the client waits before it tries again, or negative if it gives up.
func (s scenario) delay(r *rand.Rand, tries int, wait time.Duration) float64 {
	switch {
	case s.retry == "none" || tries >= 3:
		return -1
	case s.retry == "at once":
		return 0.001
	case s.retry == "fixed":
		return 1
	case s.retry == "backoff":
		return math.Exp2(float64(tries)) * (0.5 + r.Float64()/2)
	}
	return wait.Seconds()
}

// serve decides a call, and returns its sample but for the times.
func (s scenario) serve(limiters []limiter.Limiter, at call.Instant, takes float64) Sample {
	sample := Sample{Wait: call.Unknown, Used: call.Unknown, Reset: call.Unknown}
	room := at
	for i, lim := range limiters {
		if lim.RoomAt(at, 1) != at {
			sample.Outcome = limiter.Refused
			if call.CountsRefused(s.limits[i]) {
				lim.Add(at, 1, 0)
			}
			room = lim.RoomAt(at, 1)
			break
		}
		lim.Add(at, 1, call.Seconds(takes))
	}
	if sample.Outcome == limiter.Refused && s.retry == "retry-after" {
		sample.Wait = call.Seconds(math.Ceil(room.Sub(at).Seconds()))
	}
	if s.headers {
		size := s.limits[0].Capacity
		sample.Used = float32(min(math.Ceil(limiters[0].Used(at)-1e-9), size))
		sample.Reset = float32(math.Ceil(limiters[0].RoomAt(at, size).Sub(at).Seconds()))
	}
	return sample
}

// play runs the client against the server, and returns the log.
func (s scenario) play(r *rand.Rand) Evidence {
	var limiters []limiter.Limiter
	for _, l := range s.limits {
		limiters = append(limiters, limiter.NewExact(l))
	}
	began, queue := epoch.Add(call.Seconds(1e5*r.Float64())), s.firstAttempts(r)
	var samples []Sample
	for len(queue) > 0 && queue[0].at < s.seconds {
		a := queue[0]
		queue = queue[1:]
		takes := s.takes * (0.4 + 0.6*r.ExpFloat64())
		sample := s.serve(limiters, began.Add(call.Seconds(a.at)), takes)
		if s.refuses != nil && s.refuses(a.at) {
			sample.Outcome, sample.Wait = limiter.Refused, time.Second
		}
		delay := -1.0
		if sample.Outcome == limiter.Refused {
			takes = 0.001
			delay = s.delay(r, a.tries, sample.Wait)
		}
		out, back := 0.003*r.ExpFloat64(), 0.003*r.ExpFloat64()
		end := a.at + takes + back
		sample.End = began.Add(call.Seconds(end))
		sample.Duration = call.Seconds(out + takes + back).Round(time.Millisecond)
		if s.logged == 0 || r.Float64() < s.logged {
			samples = append(samples, sample)
		}
		next := attempt{end + delay, a.tries + 1, a.worker}
		if delay < 0 {
			if !a.worker {
				continue
			}
			next = attempt{end + max(float64(s.workers())/s.rate-s.takes, 0)*2*r.Float64(), 0, true}
		}
		i, _ := slices.BinarySearchFunc(queue, next.at, func(a attempt, at float64) int { return cmp.Compare(a.at, at) })
		queue = slices.Insert(queue, i, next)
	}
	return s.log(samples)
}

func (s scenario) log(samples []Sample) Evidence {
	slices.SortFunc(samples, func(a, b Sample) int { return cmp.Compare(a.End, b.End) })
	grain := call.Instant(time.Millisecond)
	if s.view == "coarse" {
		grain = call.Instant(time.Second)
	}
	for i := range samples {
		samples[i].End -= samples[i].End % grain
		samples[i].Coarse = s.view == "coarse"
		if s.view != "timed" {
			samples[i].Duration = call.Unknown
		}
	}
	if s.midway {
		samples = samples[len(samples)/5:]
	}
	e := Evidence{Samples: samples[:min(len(samples), 4096)], FromStart: !s.midway}
	if s.headers {
		e.Size = s.limits[0].Capacity
	}
	return e
}
