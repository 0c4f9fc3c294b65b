package report

import (
	"io"
	"slices"
	"strings"
	"time"

	"ratetop/model/headroom"
	"ratetop/model/human"
	"ratetop/model/message"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// A heatMap is the wording of a headroom.Table, which text, Markdown and HTML share.
type heatMap struct {
	Title, Period, Summary, Quietest, More string
	Steps                                  []string
	Rows                                   []heatRow
}

type heatRow struct {
	Key, Limit, Peak string
	Cells            []heatCell
}

type heatCell struct {
	Heat  int
	Share string
}

// A limit that never came to this share gets no row, unless it is its key's fullest.
const notableShare = 0.5

// Headroom writes the peaks in a format.
func Headroom(w io.Writer, format Format, h *headroom.Table, r Report) error {
	switch format {
	case JSON:
		return headroomJSON(w, h)
	case HTML:
		return r.html(w, "headroom.html", r.heatMap(h, 200))
	case Markdown:
		m, text := new(markdown), r.heatMap(h, 20)
		m.block("# ", text.Title)
		for _, s := range []string{text.Period, text.Summary, text.Quietest} {
			m.block("", s)
		}
		m.code(append(text.lines(r.Lang), r.Say(phrase.HeatLegend))...)
		m.block("", text.More)
		return m.writeTo(w)
	case Text:
	}
	var p page
	text := r.heatMap(h, 20)
	p.heading(r.Say("ratetop headroom: %s", text.Period))
	p.text("", text.Summary)
	p.text("", text.Quietest)
	if len(text.Rows) > 0 {
		for _, line := range text.lines(r.Lang) {
			p.verbatim(line)
		}
		p.text("", text.More)
		p.heading(r.Say(phrase.HeatLegend))
	}
	return p.writeTo(w)
}

func (r Report) heatMap(h *headroom.Table, few int) heatMap {
	m := heatMap{Title: r.Say("Rate-limit headroom"), Period: r.period(), Quietest: r.Quietest(h, r.Zone)}
	full := 0
	for _, k := range h.Keys {
		if phrase.Heat(k.Peak) == len(phrase.HeatMarks)-1 {
			full++
		}
	}
	m.Summary = r.Say("Each limit's peak in each %s. %d of %s filled a limit.", phrase.Period(h.Step), full, message.Count(len(h.Keys), "key"))
	if len(h.Keys) == 0 {
		m.Summary = r.Say("No limit is known on any call that has a time: log the limit headers, or give --profile or --limit.")
	} else if h.NoLimit > 0 {
		m.Summary += " " + r.Say("Left out, with no known limit: %s.", message.Count(h.NoLimit, "key"))
	}
	for _, step := range h.Steps {
		m.Steps = append(m.Steps, phrase.Time(step, r.Zone, phrase.StepLayout(h)))
	}
	keys, more := first(r.Lang, h.Keys, r.few(few))
	if more != "" {
		m.More = r.Say("%s: --all prints every key", more)
	}
	for _, k := range keys {
		name := r.Key(k.KeyID)
		for _, l := range k.Limits {
			peak := slices.Max(l.Peaks)
			if peak < min(notableShare, k.Peak) && !r.All {
				continue
			}
			row := heatRow{Key: name, Limit: strings.TrimSpace(l.Model + " " + r.LimitName(l.Name)), Peak: phrase.HighestUse(l)}
			for _, share := range l.Peaks {
				cell := heatCell{phrase.Heat(share), r.Say("unknown")}
				if share >= 0 {
					cell.Share = human.Percent(share, 1)
				}
				row.Cells = append(row.Cells, cell)
			}
			m.Rows, name = append(m.Rows, row), ""
		}
	}
	return m
}

// lines draws the map in blocks that fit 80 columns.
func (m heatMap) lines(lang phrase.Lang) (lines []string) {
	const cellsWidth, keyWidth, limitWidth, peakWidth = 48, 15, 9, 5
	cellWidth := min(max(cellsWidth/max(len(m.Steps), 1), 1), 4)
	head := func(key, limit, peak string) string {
		return draw.Join(draw.Plain.Text(key).Shorten(keyWidth).Left(keyWidth+1), draw.Plain.Text(limit).Shorten(limitWidth).Left(limitWidth),
			draw.Plain.Text(peak).Right(peakWidth+1)).String() + " "
	}
	for from := 0; from < len(m.Steps); from += cellsWidth {
		to := min(from+cellsWidth, len(m.Steps))
		axis := ""
		for i := from; i < to; i++ {
			if at := (i - from) * cellWidth; (at > len(axis) || at == 0) && at+len(m.Steps[i]) <= cellsWidth {
				axis += strings.Repeat(" ", at-len(axis)) + m.Steps[i]
			}
		}
		lines = append(lines, "", head(lang.Say("KEY"), lang.Say("LIMIT"), lang.Say("PEAK"))+axis)
		for _, row := range m.Rows {
			line := head(row.Key, row.Limit, row.Peak)
			for _, cell := range row.Cells[from:to] {
				line += strings.Repeat(phrase.HeatMarks[cell.Heat], cellWidth)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func headroomJSON(w io.Writer, h *headroom.Table) error {
	e := &encoder{w: w}
	e.open("", '{')
	e.int("schema", schema)
	e.duration("step_s", h.Step, time.Second)
	e.open("quietest", '[')
	for _, i := range h.Quietest {
		e.time("", h.Steps[i])
	}
	e.close(']')
	e.line()
	e.open("keys", '[')
	for _, k := range h.Keys {
		e.line()
		e.open("", '{')
		e.string("key", k.Name)
		e.optional("host", k.Host)
		e.string("origin", k.Origin.String())
		e.optional("pool", k.Pool)
		e.open("limits", '[')
		for _, l := range k.Limits {
			e.open("", '{')
			e.string("name", l.Name)
			e.optional("model", l.Model)
			if l.AtLeast {
				e.bool("at_least", true)
			}
			e.peaks(h.Steps, l.Peaks)
			e.close('}')
		}
		e.close(']')
		e.close('}')
	}
	e.close(']')
	e.close('}')
	return e.finish()
}

func (e *encoder) peaks(steps []time.Time, shares []float64) {
	e.open("peaks", '[')
	for i, share := range shares {
		if share >= 0 {
			e.open("", '{')
			e.time("at", steps[i])
			e.float("share", share)
			e.close('}')
		}
	}
	e.close(']')
}
