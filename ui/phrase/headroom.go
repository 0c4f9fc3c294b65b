package phrase

import (
	"slices"
	"time"

	"ratetop/model/headroom"
	"ratetop/model/human"
	"ratetop/model/message"
)

// Heat is how full a cell of a heat map is: 0 for unknown, then 1 for nearly empty up to 6 for full.
func Heat(share float64) int {
	heat := 0
	for _, from := range [...]float64{0, 0.1, 0.3, 0.5, 0.8, 0.995} {
		if share >= from {
			heat++
		}
	}
	return heat
}

// HeatMarks draws each Heat, and HeatLegend explains the marks.
var HeatMarks = [...]string{"?", "·", "░", "▒", "▓", "█", "!"}

// HeatLegend explains HeatMarks.
const HeatLegend message.Template = "· <10%  ░ <30%  ▒ <50%  ▓ <80%  █ <100%  ! full  ? not in the input"

// HighestUse words a limit's peak over all steps.
func HighestUse(l headroom.Limit) string {
	return Mark(l.AtLeast, l.Learned) + human.Percent(slices.Max(l.Peaks), 1)
}

// StepLayout is how to write the times of some steps: as shortly as tells them apart.
func StepLayout(h *headroom.Table) string {
	switch {
	case h.Step >= 24*time.Hour:
		return "01-02"
	case h.Step%time.Minute != 0:
		return time.TimeOnly
	case time.Duration(len(h.Steps))*h.Step > 24*time.Hour:
		return "01-02 15:04"
	}
	return "15:04"
}

// Quietest names the steps with the most room, or is empty.
func (l Lang) Quietest(h *headroom.Table, zone *time.Location) string {
	var steps []string
	for _, i := range h.Quietest {
		most := 0.0
		for _, k := range h.Keys {
			most = max(most, k.Peaks[i])
		}
		if Heat(most) == len(HeatMarks)-1 {
			break
		}
		steps = append(steps, l.Say("%s (no limit over %s)", Time(h.Steps[i], zone, StepLayout(h)), human.Percent(most, 1)))
	}
	switch {
	case len(h.Quietest) == 0:
		return ""
	case len(steps) == 0:
		return l.Say("No step has room: in each, some limit is full.")
	}
	return l.Say("Quietest: %s.", l.List(steps))
}
