package sim

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"
)

// A Job works through a list of items, once or on a schedule.
type Job struct {
	Name, Key, Env string
	Request        string // "GET /orders?offset=%d": the item's number fills the verb
	Items          int
	Workers        int           // 1 when zero
	Gap            time.Duration // a worker's rest between items
	Pace           time.Duration // the least time between any two of the job's calls
	Latency        time.Duration // 120 ms when zero

	Start time.Duration
	Every time.Duration // between the starts of runs
	Runs  int           // 1 when zero

	Retry       Retry
	Pause       time.Duration // for Fixed and Backoff
	Tries       int           // of one item; 100 when zero
	SpareKey    string        // for Swap
	Idempotency Idempotency
	Repeats     int    // how often it sends a successful request again, as a double click does
	Token       string // logged in place of the key
	Unlogged    bool
}

// Retry is what a job does after a failure.
type Retry uint8

// The retry habits.
const (
	Polite  Retry = iota // waits as told, or backs off, with jitter
	Exact                // waits exactly as told
	Fixed                // pauses for Pause, whatever it is told
	GoOn                 // drops the item and takes the next
	Swap                 // goes straight on with SpareKey
	Backoff              // doubles Pause, whatever it is told
)

// Idempotency is how a job sets its idempotency key.
type Idempotency uint8

// The ways to set one.
const (
	NoKey Idempotency = iota
	KeyPerItem
	KeyPerTry
)

// run is one run of a job, which its workers share.
type run struct {
	*Job
	key      string
	left     int
	nextSlot *time.Duration
}

func (w *world) schedule(j *Job) iter.Seq[time.Duration] {
	return func(sleep func(time.Duration) bool) {
		nextSlot := new(time.Duration)
		for n := range max(j.Runs, 1) {
			if n > 0 && !sleep(j.Every) {
				return
			}
			r := &run{j, j.Key, j.Items, nextSlot}
			for range max(j.Workers, 1) {
				w.spawn(w.about(15*time.Millisecond, 1), w.work(r))
			}
		}
	}
}

func (w *world) work(r *run) iter.Seq[time.Duration] {
	return func(sleep func(time.Duration) bool) {
		for r.left > 0 {
			r.left--
			w.serial++
			if !w.fetch(r, w.serial, sleep) || !sleep(w.about(r.Gap, 0.15)) {
				return
			}
		}
	}
}

// fetch sees one item through. It reports false when the simulation has been stopped.
func (w *world) fetch(r *run, item int, sleep func(time.Duration) bool) bool {
	repeats := r.Repeats
	for try := range cmp.Or(r.Tries, 100) {
		if r.Pace > 0 {
			slot := max(w.now, *r.nextSlot)
			if *r.nextSlot = slot + r.Pace; !sleep(slot - w.now) {
				return false
			}
		}
		key := r.key
		reply := w.server.answer(w.now, key, r.Request, w.about(cmp.Or(r.Latency, 120*time.Millisecond), 0.2))
		if !sleep(reply.took) {
			return false
		}
		if !r.Unlogged {
			w.log(r.Job, key, item, try, reply)
		}
		pause := w.about(r.Pause, 0.02)
		switch {
		case reply.status < 400 && repeats > 0:
			repeats, pause = repeats-1, w.about(200*time.Millisecond, 0.5)
		case reply.status < 400, r.Retry == GoOn:
			return true
		case r.Retry == Polite:
			pause = w.about(cmp.Or(reply.wait, time.Second<<min(try, 5))*13/10, 0.2)
		case r.Retry == Exact:
			pause = reply.wait
		case r.Retry == Backoff:
			pause = w.about(r.Pause<<min(try, 6), 0.2)
		case r.Retry == Swap && key == r.Key:
			r.key, pause = r.SpareKey, 50*time.Millisecond
		case r.Retry == Swap:
			r.key, pause = r.Key, 50*time.Millisecond
		}
		if !sleep(pause) {
			return false
		}
	}
	return true
}

func (w *world) log(j *Job, key string, item, try int, reply reply) {
	at := w.Start.Add(w.now)
	method, path, _ := strings.Cut(j.Request, " ")
	if strings.Contains(path, "%") {
		path = fmt.Sprintf(path, 10_000+item)
	}
	var b strings.Builder
	fmt.Fprintf(&b, `{"time":%q,"msg":"api call","job":%q,`, at.Format("2006-01-02T15:04:05.000Z07:00"), j.Name)
	if j.Token != "" {
		fmt.Fprintf(&b, `"authorization":"Bearer %s",`, j.Token)
	} else {
		fmt.Fprintf(&b, `"key":%q,`, key)
	}
	if j.Env != "" {
		fmt.Fprintf(&b, `"env":%q,`, j.Env)
	}
	if j.Idempotency != NoKey {
		fmt.Fprintf(&b, `"idempotency_key":"w%d-%d",`, item, try*int(j.Idempotency-KeyPerItem))
	}
	base, headers := cmp.Or(w.Server.Mall, key)+".cafe24api.com/api/v2/admin", w.server.headers(reply, at)
	if api, ok := w.Server.Silent[key]; ok {
		base, headers = api.Host, ""
	}
	fmt.Fprintf(&b, `"method":%q,"url":"https://%s%s","status":%d,"duration_ms":%d,"request_id":"%016x","headers":{%s}}`+"\n",
		method, base, path, reply.status, reply.took.Milliseconds(), w.rng.Uint64(), headers)
	w.logged = append(w.logged, Line{at, key, reply.status, b.String()})
}
