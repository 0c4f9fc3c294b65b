package ui

import (
	"cmp"
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/columns"
	"ratetop/ui/draw"
)

// A list is a page of rows that can be filtered, sorted and opened, with the selected one in detail below.
type list[R any] struct {
	name    string
	columns []columns.Column[R]
	rows    func(*scene) []R // in their natural order; not changed by the list
	id      func(R) rowID
	has     func(R, term) bool
	empty   func(*scene) string // says what the page is waiting for

	// Each of these may be nil.
	opens  func(*scene, R) page
	intro  func(s *scene, width int) []draw.Line
	detail func(*scene, R, draw.Size) []draw.Line // the content of one panel
	panels func(*scene, R, draw.Size) []draw.Line // in the place of detail, for several
	tally  func(*scene) draw.Line                 // sums the rows up, in the frame

	detailShare int  // the percentage of the height that is under the table
	snug        bool // a table with few rows gives up the rest of its room too

	order    order
	shown    []R
	shownFor listing
	unused   []bool // by column: none of the first rows has anything in it
	selection
}

// rowsSampled bounds the search for a column's first value. A later row brings its column when it comes into sight.
const rowsSampled = 256

// A rowID tells a row from the others in every snapshot.
type rowID struct {
	key        call.KeyID // zero for a row of no one key
	kind, name string
	number     int64
	at         call.Instant
}

type order struct {
	column  int // counted from 1; 0 is the natural order
	flipped bool
}

// A listing is what the rows were last worked out for.
type listing struct {
	snapshot, present *snapshot.Snapshot
	filter            string
	order             order
}

// The selection is the first row until the user picks one, so that an unattended screen shows the worst.
type selection struct {
	at     int
	picked bool
	pick   rowID

	top, firstLine, visible int // as last drawn
}

func (l *list[R]) title(*scene) string { return l.name }

// refresh works the rows out once for each snapshot, not for each frame.
func (l *list[R]) refresh(s *scene) []R {
	now := listing{s.Snapshot, s.present, s.filter.text, l.order}
	if now == l.shownFor {
		return l.shown
	}
	rows := l.rows(s)
	l.unused = l.unused[:0]
	for _, c := range l.columns {
		l.unused = append(l.unused, c.Filled != nil && !slices.ContainsFunc(rows[:min(len(rows), rowsSampled)], c.Filled))
	}
	if len(s.filter.terms) > 0 || l.order != (order{}) {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r R) bool {
			return slices.ContainsFunc(s.filter.terms, func(t term) bool {
				t.known, t.lang = s.Knowledge, s.Lang
				return !l.has(r, t)
			})
		})
	}
	if l.order.column > 0 {
		l.columns[l.order.column-1].Sort(rows)
	}
	if l.order.flipped {
		slices.Reverse(rows)
	}
	l.shown, l.shownFor = rows, now
	if !l.picked {
		l.at = 0
	} else if i := slices.IndexFunc(rows, func(r R) bool { return l.id(r) == l.pick }); i >= 0 {
		l.at = i
	}
	l.at = max(min(l.at, len(rows)-1), 0)
	return rows
}

// invalidate makes the next refresh compute the rows again. Lists whose rows are not from the snapshot need it.
func (l *list[R]) invalidate() { l.shownFor = listing{} }

func (l *list[R]) selected(s *scene) (row R, ok bool) {
	if rows := l.refresh(s); len(rows) > 0 {
		return rows[l.at], true
	}
	return row, false
}

func (l *list[R]) move(s *scene, by int) {
	if rows := l.refresh(s); len(rows) > 0 {
		// Moving past the top unpins the selection.
		l.picked = l.at+by >= 0
		l.at = max(min(l.at+by, len(rows)-1), 0)
		l.pick = l.id(rows[l.at])
	}
}

func (l *list[R]) click(s *scene, line int) {
	if row := line - l.firstLine; row >= 0 && row < l.visible {
		l.move(s, l.top+row-l.at)
	}
}

func (l *list[R]) key(s *scene) (call.KeyID, bool) {
	row, ok := l.selected(s)
	if !ok {
		return call.KeyID{}, false
	}
	key := l.id(row).key
	return key, key != call.KeyID{}
}

func (l *list[R]) choose(s *scene, key call.KeyID) {
	if selected, _ := l.key(s); selected == key {
		l.move(s, 0)
	} else if i := slices.IndexFunc(l.shown, func(r R) bool { return l.id(r).key == key }); i >= 0 {
		l.move(s, i-l.at)
	}
}

func (l *list[R]) open(s *scene) page {
	row, ok := l.selected(s)
	if !ok || l.opens == nil {
		return nil
	}
	l.move(s, 0)
	return l.opens(s, row)
}

func (l *list[R]) sort(s *scene, flip bool) string {
	l.refresh(s)
	o := &l.order
	o.flipped = flip && !o.flipped
	for !flip {
		o.column = (o.column + 1) % (len(l.columns) + 1)
		if o.column == 0 || l.columns[o.column-1].Sort != nil && !l.unused[o.column-1] {
			break
		}
	}
	words := s.Say("In the usual order")
	if o.column > 0 {
		words = s.Say("Sorted by %s", strings.ToLower(s.Say(l.columns[o.column-1].Title)))
	}
	if o.flipped {
		words = s.Say("%s, reversed", words)
	}
	return words
}

func (l *list[R]) hasPanels() {}

func (l *list[R]) draw(s *scene, size draw.Size) []draw.Line {
	rows, upper := l.refresh(s), size
	if (l.detail != nil || l.panels != nil) && size.Height >= 10 && len(rows) > 0 {
		upper.Height = max(size.Height*(100-l.detailShare)/100, min(size.Height/2, 6))
		if l.snug {
			upper.Height = min(upper.Height, len(rows)+s.tableTrim())
		}
	}
	lines := s.panelIn(draw.Accent, upper, func(size draw.Size) []draw.Line { return l.listLines(s, size) })
	size.Height -= upper.Height
	switch {
	case size.Height == 0:
		return lines
	case l.panels != nil:
		return append(lines, l.panels(s, rows[l.at], size)...)
	}
	return append(lines, s.panel(size, func(size draw.Size) []draw.Line { return l.detail(s, rows[l.at], size) })...)
}

// listLines is the upper panel: the intro, and the table or why there is none.
func (l *list[R]) listLines(s *scene, size draw.Size) (lines []draw.Line) {
	if l.intro != nil && size.Height >= 6 {
		lines = l.intro(s, size.Width)
		lines = lines[:min(len(lines), size.Height/2)]
	}
	ownTitle := s.framed && (len(lines) == 0 || !lines[0].IsRule())
	if ownTitle {
		lines = slices.Insert(lines, 0, nil)
	}
	size.Height -= len(lines)
	l.firstLine, l.visible = len(lines)+1, 0
	switch {
	case len(l.shown) > 0:
		lines = append(lines, l.table(s, size, !ownTitle)...)
	case s.filter.text != "" && len(l.rows(s)) > 0:
		lines = append(lines, notice(s.Say("Nothing here matches /%s. Press / to change it.", s.filter.text), size)...)
	default:
		lines = append(lines, notice(l.empty(s), size)...)
	}
	if ownTitle {
		title := draw.Strong.Text(cmp.Or(l.name, s.view))
		if l.tally != nil {
			title = draw.Join(title, l.tally(s))
		}
		lines[0] = draw.Rule(title, l.position(s), size.Width)
	}
	return lines
}

// position says which rows are in sight, unless all are.
func (l *list[R]) position(s *scene) draw.Line {
	if l.visible == len(l.shown) {
		return nil
	}
	return draw.Faint.Text(s.Say("%d–%d of %d", l.top+1, l.top+l.visible, len(l.shown)))
}

// table draws only the rows in sight and, if counted, a line under them with their position.
func (l *list[R]) table(s *scene, size draw.Size, counted bool) []draw.Line {
	l.visible = min(len(l.shown), max(size.Height-1, 1))
	counted = counted && l.visible < len(l.shown) && size.Height > 3
	if counted {
		l.visible--
	}
	l.top = max(min(l.top, l.at, len(l.shown)-l.visible), l.at-l.visible+1)

	var layout []draw.Column
	context := columns.Context{Lang: s.Lang, Now: s.Now, Zone: s.zone}
	cells := make([][]draw.Line, l.visible)
	for i, c := range l.columns {
		switch {
		case i+1 == l.order.column && l.order.flipped:
			c.Title, c.Drop = message.Template(s.Say(c.Title)+"↑"), 0
		case i+1 == l.order.column:
			c.Title, c.Drop = message.Template(s.Say(c.Title)+"↓"), 0
		case l.unused[i] && !slices.ContainsFunc(l.shown[l.top:l.top+l.visible], c.Filled):
			continue
		}
		layout = append(layout, c.Column)
		for j := range cells {
			cells[j] = append(cells[j], c.Cell(context, l.shown[l.top+j]))
		}
	}
	lines := draw.Table(s, layout, cells, l.at-l.top, size.Width)
	switch {
	case size.Height == 1:
		return lines[1:]
	case counted:
		return append(lines, l.position(s).Right(size.Width))
	}
	return lines
}

func notice(text string, size draw.Size) []draw.Line {
	if size.Height < 6 {
		return draw.Plain.Wrap(text, size.Width)
	}
	return append([]draw.Line{nil}, draw.Hang(draw.Space(2), draw.Plain.Wrap(text, min(size.Width-4, 76)))...)
}
