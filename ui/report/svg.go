package report

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/history"
	"ratetop/ui/phrase"
)

// The plot's size, in the units of the template's viewBox.
const (
	plotWidth  = 840
	plotHeight = 56
	plotCells  = 210
	cellWidth  = plotWidth / plotCells
)

// A timeChart is a stack of plots over one span of time.
type timeChart struct {
	Title  string
	Plots  []plot
	Bands  []band
	Ticks  []tick
	Height int // of the plots together
}

type plot struct {
	Label, Top string
	Y          int
	Shapes     []mark
}

type mark struct{ Class, Path string }

// A band marks an incident.
type band struct{ X, Width int }

type tick struct {
	X     int
	Label string
}

// timeCharts draws a key's whole history, and its worst incident where that would be a sliver.
func (r Report) timeCharts(k *snapshot.Key) []timeChart {
	points := k.Timeline.Points()
	if len(points) == 0 {
		return nil
	}
	whole := history.Window{From: r.From.Truncate(time.Second), To: r.To.Add(time.Second), Cells: plotCells}
	charts := []timeChart{r.timeChart("Whole input", k, points, whole)}
	if incidents := history.Incidents(k); len(incidents) > 0 {
		worst := slices.MinFunc(incidents, history.Compare)
		margin := max(worst.To.Sub(worst.From)/2, 30*time.Second)
		around := history.Window{From: worst.From.Add(-margin - history.Lead(k)), To: worst.To.Add(margin), Cells: plotCells}
		if around.To.Sub(around.From) < whole.To.Sub(whole.From)/5 {
			charts = append(charts, r.timeChart("Worst incident", k, points, around))
		}
	}
	return charts
}

func (r Report) timeChart(title message.Template, k *snapshot.Key, points []snapshot.Point, w history.Window) timeChart {
	c := timeChart{Title: r.Say(title) + ": " + r.Span(w.From, w.To, r.Zone), Ticks: r.ticks(w)}
	add := func(label, top string, marks ...mark) {
		c.Plots, c.Height = append(c.Plots, plot{label, top, c.Height, marks}), c.Height+plotHeight+16
	}
	cells := w.Sample(points)
	for t := call.BucketTrack; t <= call.TimeTrack; t++ {
		if !history.Known(cells, t) {
			continue
		}
		label := r.Track(t)
		if g, ok := k.Gauge(t); ok {
			if label = r.Gauge(g); g.Basis == snapshot.Estimated {
				label = "~" + label
			}
			w.FillGaps(cells, points, g, r.Now)
		}
		add(label, "100%", bars("use", cells, func(c history.Cell) float64 { return float64(c.Peak[t]) / 100 }))
	}
	most, label := 1.0, r.Say("refused")
	for _, cell := range cells {
		most = max(most, math.Ceil(cell.Refused+cell.Failed))
		if cell.Failed > 0 {
			label = r.Say("failed")
		}
	}
	add(label, fmt.Sprint(most),
		bars("failed", cells, func(c history.Cell) float64 { return (c.Refused + c.Failed) / most }),
		bars("refused", cells, func(c history.Cell) float64 { return c.Refused / most }))
	c.Height -= 16
	for _, in := range k.Incidents {
		if !in.To.Before(w.From) && !in.From.After(w.To) {
			from, to := w.Cell(in.From), w.Cell(in.To)
			c.Bands = append(c.Bands, band{from * cellWidth, (to - from + 1) * cellWidth})
		}
	}
	return c
}

func bars(class string, cells []history.Cell, share func(history.Cell) float64) mark {
	var path strings.Builder
	for i, c := range cells {
		if s := share(c); s > 0 {
			fmt.Fprintf(&path, "M%d %dv-%.0fh%dV%dz", i*cellWidth, plotHeight, max(min(s, 1)*plotHeight, 1), cellWidth, plotHeight)
		}
	}
	return mark{class, path.String()}
}

var tickSteps = []time.Duration{
	time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second, time.Minute, 2 * time.Minute, 5 * time.Minute,
	15 * time.Minute, 30 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
}

// ticks fall on round times of the zone's clock.
func (r Report) ticks(w history.Window) (ticks []tick) {
	const most, day = 8, 24 * time.Hour
	span, layout := w.To.Sub(w.From), phrase.Clock
	step := (span/most/day + 1) * day
	if i := slices.IndexFunc(tickSteps, func(d time.Duration) bool { return d*most >= span }); i >= 0 {
		step = tickSteps[i]
	}
	if span > day {
		layout = "01-02 15:04"
	}
	_, offset := w.From.In(r.Zone).Zone()
	shift := time.Duration(offset) * time.Second
	for t := w.From.Add(shift + step - 1).Truncate(step).Add(-shift); !t.After(w.To) && len(ticks) <= most; t = t.Add(step) {
		ticks = append(ticks, tick{int(plotWidth * float64(t.Sub(w.From)) / float64(span)), phrase.Time(t, r.Zone, layout)})
	}
	return ticks
}

// A waitBar is one bin of the Retry-After histogram.
type waitBar struct {
	Label     string
	Count     int64
	X, Height int
}

func (r Report) waitBars(w *snapshot.Waits) (list []waitBar) {
	if w == nil {
		return nil
	}
	most := int64(1)
	for _, bin := range w.Histogram {
		most = max(most, bin.Count)
	}
	for i, bin := range w.Histogram {
		height := int(math.Ceil(float64(bin.Count) / float64(most) * plotHeight))
		list = append(list, waitBar{r.Bin(w.Histogram, i), bin.Count, i * min(70, plotWidth/len(w.Histogram)), height})
	}
	return list
}
