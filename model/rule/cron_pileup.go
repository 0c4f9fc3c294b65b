package rule

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

const (
	wakeAfterIdle = 15 * time.Second // a shorter pause may be part of a run
	wakeWithin    = 5 * time.Second  // of the minute: an interpreter takes a moment to start
	pileupWithin  = 2 * time.Minute  // a limit that is full so soon after the minute is put down to the jobs that woke
)

// pileups says whether jobs were seen to be idle before they woke. Every job seems to wake where a log starts.
type pileups struct{ seenIdle bool }

func (p pileups) plus(later pileups) pileups { return pileups{p.seenIdle || later.seenIdle} }

// A roundMinute lists the jobs that woke on it.
type roundMinute struct {
	at         call.Instant
	jobs       []*engine.Job
	firstCalls []*engine.Quote
	seenIdle   int
	counted    int // how many of the jobs are in an episode
}

func (m *roundMinute) add(c *engine.Facts) {
	m.jobs = append(m.jobs, c.Job)
	m.firstCalls = append(m.firstCalls, c.Quote())
	if c.Start.Sub(c.Began) >= wakeAfterIdle {
		m.seenIdle++
	}
}

// wokeOn returns the round minute on which the call's job woke.
func wokeOn(c *engine.Facts) (minute call.Instant, ok bool) {
	minute = c.At - c.At%call.Instant(time.Minute)
	late := c.Start.Sub(minute)
	return minute, c.Is(engine.OnAfterPause) && c.Idle >= wakeAfterIdle && !c.Is(engine.OnRetry) &&
		late >= -time.Second && late <= wakeWithin
}

func cronPileup() checker {
	var minutes table[*roundMinute]
	return &rule[pileups]{
		Rule:      Rule{"cron-pileup", "Jobs on one key wake within 5 s of a round minute, and it runs full."},
		on:        engine.OnAfterPause | engine.OnFull | engine.OnRefusal,
		event:     true,
		remembers: &minutes,
		see: func(r *rule[pileups], c *engine.Facts) {
			if minute, ok := wokeOn(c); ok {
				latest := minutes.at(c.Key.Number)
				if *latest == nil || (*latest).at != minute {
					*latest = &roundMinute{at: minute}
				}
				(*latest).add(c)
			}
			if !c.Is(engine.OnFull) && (!c.Is(engine.OnRefusal) || c.HasRoom) {
				return
			}
			m := *minutes.at(c.Key.Number)
			if m == nil || len(m.jobs) < 2 || c.At.Sub(m.at) > pileupWithin || !slices.Contains(m.jobs, c.Job) {
				return
			}
			e := r.episode(c)
			e.count += oneIf(m.counted == 0)
			for ; m.counted < len(m.jobs); m.counted++ {
				e.partOf(m.jobs[m.counted]).count++
				e.quoted().add(m.firstCalls[m.counted])
			}
			e.cover(m.at)
			e.cover(c.At)
			e.notes.seenIdle = e.notes.seenIdle || m.seenIdle >= 2
		},
		judge: func(e *episode[pileups]) verdict[pileups] {
			if !e.notes.seenIdle {
				return verdict[pileups]{}
			}
			v := e.guilty(1, snapshot.Warning)
			v.count = e.count
			return v
		},
		tell: func(v *verdict[pileups], of subject) (summary, advice message.Text) {
			times := message.New("once")
			if v.count > 1 {
				times = message.New("%s times", message.Int(v.count))
			}
			return message.New("%s woke together on a round minute and filled %s, %s.", v.jobNames(), of.name, times),
				message.New("Stagger their schedules by a few minutes, or add a random delay at start.")
		},
	}
}
