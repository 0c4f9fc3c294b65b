package replay

import "time"

// A Server is the limits that a demand is played against.
type Server struct {
	Limits       []Limit
	BucketPerAPI bool
	Unseen       float64 // calls a second by someone who is not in the log
}

// A Limit is a bucket or a window, and its use as the log begins.
type Limit struct {
	Capacity float64
	Window   time.Duration // for a bucket, the time that a full one takes to drain
	Leaky    bool
	Fixed    bool
	Seconds  bool // it counts call time, not calls

	Used    float64
	ResetAt time.Duration // of a fixed window
}

// allowance is the running state of a Server for one key.
type allowance struct {
	*Server
	began   time.Duration
	buckets map[bucketID]*bucket
	windows []window
}

type bucketID struct {
	limit    int
	endpoint int32
}

type bucket struct {
	level float64
	at    time.Duration
}

type window struct {
	uses    []use
	sum     float64
	resetAt time.Duration
}

type use struct {
	at     time.Duration
	amount float64
}

// newAllowance starts a key that has been in use, or a fresh one.
func newAllowance(s *Server, began time.Duration, used bool) *allowance {
	a := &allowance{Server: s, began: began, buckets: map[bucketID]*bucket{}, windows: make([]window, len(s.Limits))}
	for i, l := range s.Limits {
		switch w := &a.windows[i]; {
		case !used:
			w.resetAt = began + l.Window
		case l.Leaky:
			a.buckets[bucketID{limit: i}] = &bucket{l.Used, began}
		default:
			if w.sum, w.resetAt = l.Used, l.ResetAt; l.Used > 0 {
				w.uses = []use{{began - l.Window/2, l.Used}}
			}
		}
	}
	return a
}

// rounding is how far a log's times are from the truth. Where that decides a call, the log's own outcome does.
const rounding = 3 * time.Millisecond

// admit answers a call. lean is 1 if the log shows it refused, -1 if accepted, and 0 if the log lacks it. When it
// refuses, wait is how long the limit stays full.
func (a *allowance) admit(now time.Duration, endpoint int32, latency time.Duration, lean float64) (ok, byQuota bool, wait time.Duration) {
	ok = true
	for i, l := range a.Limits {
		if l.Leaky {
			continue
		}
		w, doubt := &a.windows[i], 0.0
		if l.Seconds {
			doubt = lean * l.Capacity / 1000 // hundreds of rounded durations add up
		}
		if w.advance(l, now+time.Duration(-lean*float64(rounding)))+doubt >= l.Capacity {
			ok, byQuota, wait = false, true, max(wait, w.frees(l)-now)
		}
	}
	if !a.BucketPerAPI {
		endpoint = 0
	}
	for i, l := range a.Limits {
		if !l.Leaky {
			continue
		}
		b := a.buckets[bucketID{i, endpoint}]
		if b == nil {
			b = &bucket{at: now}
			a.buckets[bucketID{i, endpoint}] = b
		}
		b.level, b.at = max(b.level-l.Capacity*float64(now-b.at)/float64(l.Window), 0), now
		if ok && b.level+lean*l.Capacity*float64(rounding)/float64(l.Window) > l.Capacity-1 {
			ok, wait = false, time.Duration(float64(l.Window)/l.Capacity)
		} else if ok {
			b.level++
		}
	}
	for i, l := range a.Limits {
		amount := 1.0
		if l.Seconds {
			if amount = latency.Seconds(); !ok {
				amount = usualRefusal.Seconds()
			}
		}
		if w := &a.windows[i]; !l.Leaky {
			if w.sum += amount; !l.Fixed {
				w.uses = append(w.uses, use{now, amount})
			}
		}
	}
	return ok, byQuota, wait
}

// usualRefusal is how long a refusal takes where the log shows none.
const usualRefusal = 20 * time.Millisecond

func (w *window) advance(l Limit, now time.Duration) float64 {
	if l.Fixed {
		if now >= w.resetAt {
			w.sum, w.resetAt = 0, w.resetAt+((now-w.resetAt)/l.Window+1)*l.Window
		}
		return w.sum
	}
	for len(w.uses) > 0 && now-w.uses[0].at >= l.Window {
		w.sum, w.uses = w.sum-w.uses[0].amount, w.uses[1:]
	}
	return w.sum
}

func (w *window) frees(l Limit) time.Duration {
	if l.Fixed || len(w.uses) == 0 {
		return w.resetAt
	}
	return w.uses[0].at + l.Window
}
