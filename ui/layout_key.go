package ui

import (
	"math"

	"ratetop/ui/draw"
)

const (
	// keysMeasured is how many of the worst keys the panels are made tall enough for. Each costs a pass over the findings.
	keysMeasured = 8
	// These heights leave out a frame. The limits need the bucket, both quotas and the causes of refusals.
	limitRows, mostLimitRows    = 4, 6
	leastChartRows, mostNowRows = 4, 4
	// The waits need a title and a row to say that there are none, and at most a row for each bin.
	noWaitRows, allWaitRows = 2, 7
)

// keyRows are the heights of a key's panels. With frames, the now line is part of the limits' panel.
type keyRows struct{ now, limits, chart, spenders, waits, findings int }

// layOutKey gives room first to the now line, the limits and the worst finding, and what is left to the chart. It asks
// the keys together, never the selected one, so that no panel moves with the selection.
func layOutKey(s *scene, size draw.Size) (rows keyRows) {
	frame, nowWidth := 0, size.Width
	if s.framed {
		main, _ := s.split(size.Width)
		frame, nowWidth = draw.FrameSize.Height, main-draw.FrameSize.Width
	}
	rows.limits = limitRows
	for _, k := range s.Keys[:min(len(s.Keys), keysMeasured)] {
		rows.now = max(rows.now, len(nowLines(s, k, draw.Size{Width: nowWidth, Height: mostNowRows})))
		if s.framed {
			whole := limitLines(s, k, draw.Size{Width: nowWidth, Height: mostLimitRows})
			rows.limits = max(rows.limits, min(len(whole), mostLimitRows))
		}
		if findings := findingsOn(s, k.KeyID); len(findings) > 0 {
			whole := findingLines(s, findings[:1], draw.Size{Width: s.inside(size).Width, Height: math.MaxInt})
			rows.findings = max(rows.findings, len(whole))
		}
	}
	rows.now = min(rows.now, max(size.Height/3, 1))
	if s.framed {
		rows.limits += rows.now + frame
		rows.findings += frame + 1 // its title
	} else {
		size.Height -= rows.now
	}

	switch {
	case len(s.Findings) == 0:
		rows.findings = 0
	case s.present.From.IsZero(): // there is no chart
		rows.findings = max(rows.findings, size.Height/2)
	default:
		rows.findings = max(rows.findings, size.Height/4)
	}
	rows.findings = min(rows.findings, max(size.Height-rows.limits, size.Height/2))

	middle := size.Height - rows.findings
	rows.chart = middle - rows.limits
	if least := leastChartRows + frame; rows.chart == least-1 {
		rows.chart = least // in the place of the causes, which the finding tells too
	} else if rows.chart < least {
		rows.chart = 0
	}
	rows.limits = middle - rows.chart

	rows.waits = noWaitRows + frame
	if w := s.Total.Waits; w != nil && w.Count > 0 {
		rows.waits = max(rows.waits, min(allWaitRows+frame, (middle+1)/2+1, middle-3))
	}
	rows.waits = min(rows.waits, middle)
	rows.spenders = middle - rows.waits
	return rows
}
