package whatif

import (
	"context"
	"slices"
	"time"
)

// A Series is how a replay went, from its first call to its last. It is empty when several keys were replayed.
type Series struct {
	From  time.Time
	Step  time.Duration
	Slots []Slot // at most maxSlots
}

// A Slot is one step of a series.
type Slot struct {
	Fill    float64 // the peak of the key's fullest limit in any play; 1 is full
	Refused float64 // the mean of the plays
}

const maxSlots, shortestSlot = 512, 100 * time.Millisecond

// addSeries plays the outcomes once more, so that the search for them pays nothing for charts.
func (w *WhatIf) addSeries(ctx context.Context, s *replay) {
	w.Unchanged = s.series(ctx, nil)
	for i := range w.Candidates {
		w.Candidates[i].Series = s.series(ctx, w.Candidates[i].Changes)
	}
	if len(w.Candidates) > 0 {
		w.Predicted = w.Candidates[0]
	} else if len(w.Predicted.Changes) > 0 {
		w.Predicted.Series = s.series(ctx, w.Predicted.Changes)
	}
}

func (s *replay) series(ctx context.Context, changes []Change) Series {
	c := &chart{step: shortestSlot}
	sides, _ := s.group.sides(changes, map[*replay]bool{s: true})
	sides[slices.Index(s.group.members, s)].chart = c
	for turn := range s.turns {
		playTogether(ctx, sides, turn)
	}
	for i := range c.slots {
		c.slots[i].Refused /= float64(s.turns)
	}
	return Series{From: s.server.origin.Add(c.from).Time(), Step: c.step, Slots: c.slots}
}

// A chart gathers the slots of some plays. A nil one gathers nothing.
type chart struct {
	from, step time.Duration
	slots      []Slot
	reached    time.Duration // by the play under way
}

// advance notes the fill in the slots that pass with no call, in which a limit is still in use.
func (c *chart) advance(a *allowance, now time.Duration, first bool) {
	if c == nil {
		return
	}
	if len(c.slots) == 0 {
		c.from = now
	}
	last := c.slotAt(now)
	if !first {
		for i := c.slotAt(c.reached) + 1; i <= last; i++ {
			c.note(a, c.from+time.Duration(i)*c.step, 0)
		}
	}
	c.reached = now
}

func (c *chart) note(a *allowance, now time.Duration, refused int) {
	if c == nil {
		return
	}
	i := c.slotAt(now)
	c.slots[i].Refused += float64(refused)
	c.slots[i].Fill = max(c.slots[i].Fill, a.fill(now))
}

// slotAt makes room for a time, by doubling the step as often as that takes.
func (c *chart) slotAt(t time.Duration) int {
	for (t-c.from)/c.step >= maxSlots {
		merged := make([]Slot, (len(c.slots)+1)/2, maxSlots)
		for i, s := range c.slots {
			merged[i/2] = Slot{max(merged[i/2].Fill, s.Fill), merged[i/2].Refused + s.Refused}
		}
		c.slots = merged
		c.step *= 2
	}
	i := int(max(t-c.from, 0) / c.step)
	for len(c.slots) <= i {
		c.slots = append(c.slots, Slot{})
	}
	return i
}
