// Package columns defines the columns of keys, jobs, endpoints and sources, for both the screen and the reports.
package columns

import (
	"slices"
	"time"

	"ratetop/model/message"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// A Context is what a cell depends on besides its row.
type Context struct {
	phrase.Lang
	Now  time.Time
	Zone *time.Location
}

// A Column is one column of a table whose rows are of type R. The screen abbreviates and colours; reports are exact.
type Column[R any] struct {
	draw.Column                            // its layout on the screen
	Cell        func(Context, R) draw.Line // nil for a column that only reports have
	Sort        func([]R)                  // nil for a column that does not sort
	Filled      func(R) bool               // the column is left out unless some row is filled; nil always shows it

	Text func(Context, R) string // its cell in reports; nil for a column that only the screen has
	Kind Kind                    // its layout in reports
	Kept bool                    // reports have it even when no row is filled
}

// A Kind is how reports lay a column out.
type Kind uint8

// The kinds of column.
const (
	Figure Kind = iota // aligned right
	Word               // aligned left
	Name               // aligned left, and cut in the middle if the table is too wide
)

// minNameWidth is how far a report may cut a name.
const minNameWidth = 20

// Titled returns the layout of a report's column of this kind.
func (k Kind) Titled(title message.Template) draw.Column {
	if k == Name {
		return draw.Column{Title: title, Least: minNameWidth, Path: true}
	}
	return draw.Column{Title: title, Right: k == Figure}
}

// When shows the column only if some row is filled or, with nil, always.
func (c Column[R]) When(filled func(R) bool) Column[R] {
	c.Filled = filled
	return c
}

// ScreenOnly leaves the column out of reports.
func (c Column[R]) ScreenOnly() Column[R] {
	c.Text = nil
	return c
}

// OnScreen returns the columns that the screen has.
func OnScreen[R any](all []Column[R]) []Column[R] {
	return slices.DeleteFunc(slices.Clone(all), func(c Column[R]) bool { return c.Cell == nil })
}

// InReports returns the columns that reports have.
func InReports[R any](all []Column[R]) []Column[R] {
	return slices.DeleteFunc(slices.Clone(all), func(c Column[R]) bool { return c.Text == nil })
}

// Text returns a column of text from the input.
func Text[R any](layout draw.Column, text func(R) string) Column[R] {
	return Words(layout, func(_ phrase.Lang, r R) string { return text(r) })
}

// Words returns a column whose text depends on the language. It sorts as in English.
func Words[R any](layout draw.Column, words func(phrase.Lang, R) string) Column[R] {
	return Column[R]{
		Column: layout,
		Cell:   func(c Context, r R) draw.Line { return Known(draw.Plain, words(c.Lang, r)) },
		Sort:   Ascending(func(r R) string { return words(phrase.Lang{}, r) }),
		Text:   func(c Context, r R) string { return words(c.Lang, r) },
		Kind:   Name,
	}
}

// Count returns a column of counts, which may be call.Unknown. drop is that of draw.Column.
func Count[R any](title message.Template, drop int, tone draw.Tone, count func(R) int64) Column[R] {
	return Column[R]{
		Column: draw.Column{Title: title, Right: true, Drop: drop},
		Cell: func(_ Context, r R) draw.Line {
			if n := count(r); n != 0 {
				return Known(tone, phrase.Count(n))
			}
			return draw.Faint.Text("·")
		},
		Sort:   Descending(count),
		Filled: func(r R) bool { return count(r) > 0 },
		Text:   func(_ Context, r R) string { return phrase.Exact(count(r)) },
	}
}

// Share returns a column of percentages.
func Share[R any](title message.Template, drop int, share func(R) (part, whole int64)) Column[R] {
	c := figure(title, drop, func(r R) string { return phrase.Share(share(r)) })
	c.Sort = Descending(func(r R) float64 {
		part, whole := share(r)
		return float64(part) / float64(max(whole, 1))
	})
	return c.When(func(r R) bool {
		part, whole := share(r)
		return part >= 0 && whole > 0
	})
}

// Duration returns a column of durations, which may be call.Unknown.
func Duration[R any](title message.Template, drop int, duration func(R) time.Duration) Column[R] {
	c := figure(title, drop, func(r R) string { return phrase.Duration(duration(r)) })
	c.Sort = Descending(duration)
	return c.When(func(r R) bool { return duration(r) >= 0 })
}

func figure[R any](title message.Template, drop int, text func(R) string) Column[R] {
	return Column[R]{
		Column: draw.Column{Title: title, Right: true, Drop: drop},
		Cell:   func(_ Context, r R) draw.Line { return Known(draw.Plain, text(r)) },
		Text:   func(_ Context, r R) string { return text(r) },
	}
}
