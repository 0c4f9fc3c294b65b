package whatif

import (
	"cmp"
	"slices"
	"time"
)

// A reaction is a refusal that took some time to come back, the wait that it asked for, and the pause that followed.
type reaction struct {
	at, took, pause time.Duration
	wait, room      time.Duration // as in an attempt
	try             int
	byQuota         bool
}

func reactionTo(refused *attempt, try int, pause time.Duration) reaction {
	return reaction{
		at: refused.start, took: refused.end - refused.start, pause: max(pause, 0),
		wait: refused.wait, room: refused.room, try: try, byQuota: refused.byQuota,
	}
}

// maxTry is the try from which on pauses are no longer told apart.
const maxTry = 12

const (
	// earlySlack is how much shorter than its wait a timer may make a pause.
	earlySlack = 100 * time.Millisecond
	// lateSlack is how much longer than its wait a pause may be, beyond the 75% of it that jitter can add.
	lateSlack = 500 * time.Millisecond
	// A job's pauses follow their waits while at most one in so many is early or late.
	pausesPerStray = 10

	// minTellingRoom leaves out windows that reopen so soon that any backoff would meet them.
	minTellingRoom = 2 * time.Second
	// A retry is on time from reopenEarly before its window reopens, until reopenLate and a quarter of the wait after.
	reopenEarly, reopenLate = 500 * time.Millisecond, 1500 * time.Millisecond

	// A job that never gave up is given so many times the most tries that it made.
	unseenTriesFactor = 4
)

// A backoff is a job's reactions to each try of a request, in the log's order.
type backoff [maxTry][]reaction

// habits is what a job does when it is refused.
type habits struct {
	tries         int      // of one request, before it gives up
	bucket, quota *backoff // by what refused it; nil when the log gives no hint
	waitIsRoom    bool     // a window's wait lasts until it has room, so it depends on when the window is hit
	impatient     bool     // it mostly paused for less than it was told to
}

func newHabits(reactions []reaction, tries int, blur time.Duration) habits {
	slices.SortStableFunc(reactions, func(a, b reaction) int { return cmp.Compare(a.at, b.at) })
	inferWaits(reactions, blur)
	h := habits{tries: tries}
	var told, early, late, comparable, tracking int
	for _, r := range reactions {
		if r.wait < 0 {
			continue
		}
		told++
		if r.pause < r.wait-earlySlack-blur {
			early++
		} else if r.pause > r.wait*7/4+lateSlack+blur {
			late++
		}
		if r.room > 0 {
			comparable++
			if (r.wait - wholeSeconds(r.room)).Abs() <= time.Second+r.room/5+blur {
				tracking++
			}
		}
	}
	h.impatient = 2*early > told
	h.waitIsRoom = 2*tracking >= comparable
	if pausesPerStray*(early+late) <= told {
		// A pause that follows its wait does not depend on the try, and one long list stands for chance better than many.
		for i := range reactions {
			if reactions[i].wait >= 0 {
				reactions[i].try = 1
			}
		}
	}
	h.bucket, h.quota = backoffOf(reactions, false), backoffOf(reactions, true)
	return h
}

// backoffOf gathers the reactions to one kind of limit. A job that is given no waits cannot tell the kinds apart.
func backoffOf(reactions []reaction, byQuota bool) *backoff {
	told := slices.ContainsFunc(reactions, func(r reaction) bool { return r.byQuota == byQuota && r.wait >= 0 })
	var b *backoff
	for _, r := range reactions {
		if told && r.byQuota == byQuota || !told && r.wait < 0 {
			b = cmp.Or(b, new(backoff))
			try := min(r.try, maxTry) - 1
			b[try] = append(b[try], r)
		}
	}
	return b
}

// inferWaits fills in the Retry-After that a log leaves out, for a job whose retries come just as the window reopens.
func inferWaits(reactions []reaction, blur time.Duration) {
	var long, onTime int
	for _, r := range reactions {
		if r.wait < 0 && r.room > minTellingRoom {
			long++
			if late := r.pause - r.room; late > -reopenEarly-blur && late < reopenLate+r.room/4+blur {
				onTime++
			}
		}
	}
	if long < 2 || 5*onTime < 4*long { // it takes two such retries, and four in five on time
		return
	}
	for i := range reactions {
		if r := &reactions[i]; r.wait < 0 && r.byQuota {
			r.wait = max((r.pause + earlySlack).Truncate(time.Second), time.Second)
			r.pause = max(r.pause, r.wait)
		}
	}
}

// wholeSeconds rounds a wait up, as Retry-After does.
func wholeSeconds(d time.Duration) time.Duration { return d.Truncate(time.Second) + time.Second }

// triesOf tells how many tries a job gives a request. One that is cut off by the end of the log says nothing, unless
// its worker has gone on to another. A job that was never seen to give up is not taken to go on for far longer than it
// was seen to. Guesses join some requests into one, so the longest of such chains says nothing either.
func triesOf(chains []*chain, logEnd time.Duration) int {
	var gaveUp, open []int
	retried, most, guessed := 0, 1, false
	for _, c := range chains {
		most = max(most, c.tries)
		guessed = guessed || c.guessed
		if c.tries > 1 {
			retried++
		}
		if c.last.refused && logEnd-c.last.end > 2*max(c.last.wait, 0) {
			gaveUp = append(gaveUp, c.tries)
		} else if c.last.refused {
			open = append(open, c.tries)
		}
	}
	if len(open) > 1 {
		byStart := slices.SortedStableFunc(slices.Values(chains), startOrder)
		gaveUp = append(gaveUp, open[:max(len(open)-assignWorkers(byStart), 0)]...)
	}
	if tries := median(gaveUp); tries == 1 && len(gaveUp) > retried || tries > 1 && (tries == most || guessed) {
		return tries
	}
	return max(unseenTriesFactor*most, maxTry)
}

// A reactor deals out a job's reactions in one play.
type reactor struct {
	*habits
	phase float64 // how far into each list it starts, from 0 to 1
	used  map[*reaction]int
}

// react returns what the job does after a refusal: what it really did, not what it was told to. Where the log gives
// no hint, it waits for room, and at least a second.
func (who *reactor) react(refusal answer, try int) reaction {
	b := who.bucket
	if refusal.byQuota {
		b = who.quota
	}
	for n := min(try, maxTry) - 1; b != nil && n >= 0; n-- {
		list := b[n]
		if len(list) == 0 {
			continue
		}
		r := list[(who.used[&list[0]]+int(who.phase*float64(len(list))))%len(list)]
		who.used[&list[0]]++
		if refusal.byQuota && who.waitIsRoom && r.wait > 0 {
			return r.toldToWait(refusal.room)
		}
		return r
	}
	wait := max(refusal.room, time.Second)
	return reaction{took: usualRefusal, wait: wait, pause: wait}
}

// toldToWait changes the wait to one that lasts until there is room. A job that heeds waits pauses in proportion.
func (r reaction) toldToWait(room time.Duration) reaction {
	if r.wait%time.Second != 0 && r.pause >= r.wait/2 { // the server is exact, and the job adds its own jitter
		r.pause = max(room+r.pause-r.wait, 0)
		r.wait = room
		return r
	}
	if (r.wait - room - time.Second/2).Abs() <= time.Second/2+rounding {
		return r
	}
	wait := wholeSeconds(room)
	if r.pause >= r.wait/2 {
		r.pause = time.Duration(float64(wait) * float64(r.pause) / float64(r.wait))
	}
	r.wait = wait
	return r
}
