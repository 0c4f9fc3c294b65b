package columns

import (
	"strconv"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

var keyStats = statsOf[*snapshot.Key](func(k *snapshot.Key) *snapshot.Stats { return &k.Stats })

// Keys are the columns of a table of keys.
var Keys = []Column[*snapshot.Key]{
	Words(draw.Column{Title: "KEY", Least: 12, Path: true}, func(lang phrase.Lang, k *snapshot.Key) string { return lang.Key(k.KeyID) }),
	{
		Column: draw.Column{Title: "STATE", Least: 9}, // it needs no Sort: keys come in the order of their states
		Cell:   func(c Context, k *snapshot.Key) draw.Line { return StateTone(k.State).Text(c.State(k)) },
		Text:   func(c Context, k *snapshot.Key) string { return c.State(k) },
		Kind:   Word,
	},
	{
		Column: draw.Column{Title: "BUCKET", Drop: 3},
		Cell:   bucketCell, Text: bucketText, Sort: byFill(call.BucketTrack), Filled: hasLimit(call.BucketTrack), Kept: true,
	},
	fill("QUOTA", call.QuotaTrack),
	fill("TIME", call.TimeTrack),
	keyStats.calls(draw.Extra),
	keyStats.tokens().ScreenOnly(),
	keyStats.refused(),
	keyStats.failed("401", 6, call.Unauthorized),
	keyStats.failed("403", 6, call.Forbidden),
	keyStats.failed("5xx", 6, call.Unavailable),
	keyStats.lost(),
	keyStats.retried(draw.Extra + 1).ScreenOnly(),
	keyStats.wait(draw.Extra + 2).ScreenOnly(),
	{
		Column: draw.Column{Title: "JOBS", Right: true, Drop: 5},
		Cell:   jobsCell,
		Text:   func(_ Context, k *snapshot.Key) string { return strconv.Itoa(len(k.Jobs)) },
		Sort:   Descending(func(k *snapshot.Key) int { return len(k.Jobs) }),
		Filled: namesJobs,
	},
	{
		Column: draw.Column{Title: "RESUME", Drop: 2},
		Cell:   resumeCell,
		Text:   func(c Context, k *snapshot.Key) string { return c.Resume(k, c.Now) },
		Sort:   LatestFirst(func(k *snapshot.Key) time.Time { return k.ResumeAt }),
	},
	Text(draw.Column{Title: "HOST", Least: 16, Drop: draw.Extra + 3}, func(k *snapshot.Key) string { return k.Host }).
		When(func(k *snapshot.Key) bool { return k.Host != "" }).ScreenOnly(),
	{
		Column: draw.Column{Title: "REFUSED BY"},
		Text:   func(c Context, k *snapshot.Key) string { return c.Causes(k) },
		Filled: func(k *snapshot.Key) bool { return len(k.ThrottledBy) > 0 },
		Kind:   Name,
	},
}

func bucketText(c Context, k *snapshot.Key) string {
	if g, ok := k.Gauge(call.BucketTrack); ok {
		return c.UseInUnit(g)
	}
	return phrase.Unknown
}

func fill(title message.Template, t call.Track) Column[*snapshot.Key] {
	return Column[*snapshot.Key]{
		Column: draw.Column{Title: title, Right: true, Drop: 4},
		Cell: func(_ Context, k *snapshot.Key) draw.Line {
			g, _ := k.Gauge(t)
			tone := FillTone(g.Fill())
			if tone == draw.Good {
				tone = draw.Plain
			}
			return Known(tone, phrase.Fill(g))
		},
		Text: func(_ Context, k *snapshot.Key) string {
			g, _ := k.Gauge(t)
			return phrase.Fill(g)
		},
		Sort:   byFill(t),
		Filled: hasLimit(t),
		Kept:   t == call.QuotaTrack,
	}
}

func bucketCell(c Context, k *snapshot.Key) draw.Line {
	g, _ := k.Gauge(call.BucketTrack)
	if g.Basis == snapshot.NoBasis {
		return Known(draw.Plain, phrase.Unknown)
	}
	use := draw.Plain.Text(c.UseInUnit(g))
	bar := 8
	if use.Width() > 2*bar { // such as tokens, which would push the quotas off a narrow screen
		bar /= 2
	}
	return draw.Join(GaugeBar(c.Lang, g, bar), use.Right(max(use.Width()+1, 6)))
}

func hasLimit(t call.Track) func(*snapshot.Key) bool {
	return func(k *snapshot.Key) bool {
		for i := range k.Limits {
			if g := &k.Limits[i]; g.Basis != snapshot.NoBasis && g.Track() == t {
				return true
			}
		}
		return false
	}
}

func byFill(t call.Track) func([]*snapshot.Key) {
	return Descending(func(k *snapshot.Key) float64 {
		if g, _ := k.Gauge(t); g.Basis != snapshot.NoBasis {
			return g.Fill()
		}
		return call.Unknown
	})
}

func namesJobs(k *snapshot.Key) bool {
	return len(k.Jobs) > 1 || len(k.Jobs) == 1 && k.Jobs[0].Name != ""
}

func jobsCell(_ Context, k *snapshot.Key) draw.Line {
	if k.Shared {
		return draw.Warn.Text(strconv.Itoa(len(k.Jobs)) + "!")
	}
	if len(k.Jobs) == 0 {
		return draw.Faint.Text("·")
	}
	return draw.Plain.Text(strconv.Itoa(len(k.Jobs)))
}

func resumeCell(c Context, k *snapshot.Key) draw.Line {
	if k.ResumeAt.After(c.Now) {
		return draw.Bad.Text(c.Resume(k, c.Now))
	}
	return draw.Faint.Text(c.Resume(k, c.Now))
}
