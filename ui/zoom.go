package ui

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/history"
)

// A zoom is the span of the timeline, and how far one key press seeks in it.
type zoom struct{ span, step time.Duration }

var zooms = []zoom{
	{time.Minute, time.Second},
	{2 * time.Minute, 2 * time.Second},
	{5 * time.Minute, 5 * time.Second},
	{10 * time.Minute, 10 * time.Second},
	{30 * time.Minute, 30 * time.Second},
	{time.Hour, time.Minute},
	{2 * time.Hour, 2 * time.Minute},
	{4 * time.Hour, 5 * time.Minute},
	{8 * time.Hour, 10 * time.Minute},
	{24 * time.Hour, 30 * time.Minute},
}

// autoZoom picks the shortest span that holds the incident jumped to, else a finished log, else the last 10 minutes.
const autoZoom = -1

func (s *scene) zoomLevel() int {
	if s.zoom != autoZoom {
		return s.zoom
	}
	wanted := s.present.Now.Sub(s.present.From)
	if s.present.Mode == snapshot.LiveMode {
		wanted = min(wanted, call.Lookback)
	}
	if s.closeUp > 0 {
		wanted = min(s.closeUp, s.present.Now.Sub(s.present.From))
	}
	if i := slices.IndexFunc(zooms, func(z zoom) bool { return z.span >= wanted }); i >= 0 {
		return i
	}
	return len(zooms) - 1
}

// window has the cursor in its middle, unless it holds the whole input or would pass the present.
func (s *scene) window(cells int) history.Window {
	span, to := zooms[s.zoomLevel()].span, s.present.Now
	if to.Sub(s.cursor()) > span/2 && to.Sub(s.present.From) > span {
		to = s.cursor().Add(span / 2)
	}
	// Cells keep to a grid, so that bars slide by rather than flicker.
	cell := span / time.Duration(cells)
	to = to.Truncate(cell).Add(cell)
	return history.Window{From: to.Add(-cell * time.Duration(cells)), To: to, Cells: cells}
}
