package draw

import "ratetop/model/message"

// A Column says how one column of a table is laid out.
type Column struct {
	Title message.Template
	Right bool
	Least int  // the width that it may be cut to; 0 for a column that is never cut
	Path  bool // a name loses its shared suffix, and a path its middle
	Drop  int  // on a narrow screen the highest goes first, and 0 stays
}

// Extra is the lowest Drop of the columns that are shown only where there is room to spare.
const Extra = 10

// NoSelection is the selected row of a table that has none.
const NoSelection = -1

const marker = 2 // the width of the selection mark

// A Sayer puts a message into a language.
type Sayer interface {
	Say(template message.Template, args ...any) string
}

// Table lays rows out under their titles, within width.
func Table(lang Sayer, columns []Column, rows [][]Line, selected, width int) []Line {
	titles := make([]Line, len(columns))
	for i, c := range columns {
		titles[i] = Faint.Text(lang.Say(c.Title))
	}
	rows = append([][]Line{titles}, rows...)
	widths, gap := layOut(columns, rows, width-marker)
	suffixes := make([]suffixCounts, len(columns))
	for i, c := range columns {
		if c.Path {
			suffixes[i] = countSuffixes(rows[1:], i, widths[i])
		}
	}

	lines, margin, gutter := make([]Line, len(rows)), Space(marker), Space(gap)
	for r, cells := range rows {
		line := append(make(Line, 0, 4*len(columns)), margin...)
		for i, cell := range cells {
			if widths[i] == 0 {
				continue
			}
			if len(line) > 1 {
				line = append(line, gutter...)
			}
			if columns[i].Path {
				cell = suffixes[i].shorten(cell, widths[i])
			}
			line = columns[i].place(line, cell, widths[i])
		}
		if selected != NoSelection && r == selected+1 {
			line[0] = Accent.Text("▸ ")[0]
			line = line.Left(width)
			for i := range line {
				line[i].lit = true
			}
		}
		lines[r] = line.Clip(width)
	}
	return lines
}

// Grid is a table with no titles and no selection.
func Grid(columns []Column, rows [][]Line, width int) []Line {
	lines := Table(message.English, columns, rows, NoSelection, width+marker)[1:]
	for i, line := range lines {
		lines[i] = line[1:]
	}
	return lines
}

func (c *Column) place(line, cell Line, width int) Line {
	cell = cell.Clip(width)
	padding := Space(width - cell.Width())
	if c.Right {
		return append(append(line, padding...), cell...)
	}
	return append(append(line, cell...), padding...)
}

// layOut returns each column's width, which is 0 for one that is dropped, and the gap between columns.
func layOut(columns []Column, rows [][]Line, room int) (widths []int, gap int) {
	wanted, widths := make([]int, len(columns)), make([]int, len(columns))
	for i, c := range columns {
		for _, cells := range rows {
			wanted[i] = max(wanted[i], cells[i].Width())
		}
		widths[i] = wanted[i]
		if c.Least > 0 {
			widths[i] = min(wanted[i], c.Least)
		}
	}
	gap, spare := dropColumns(columns, widths, room)
	cut, gaps := 0, -1
	for i, w := range widths {
		if w > 0 {
			cut += wanted[i] - w
			gaps++
		}
	}
	if gap == 2 && cut > spare { // narrow the gaps rather than cut a name
		gap, spare = 1, spare+gaps
	}
	for grown := true; grown; {
		grown = false
		for i := range widths {
			if spare > 0 && widths[i] > 0 && widths[i] < wanted[i] {
				widths[i]++
				spare--
				grown = true
			}
		}
	}
	for i, c := range columns {
		if cut := min(-spare, widths[i]-4); c.Least > 0 && cut > 0 {
			widths[i], spare = widths[i]-cut, spare+cut
		}
	}
	return widths, gap
}

func dropColumns(columns []Column, widths []int, room int) (gap, spare int) {
	for {
		used, gaps, next, drop := 0, -1, 0, 0
		for i, w := range widths {
			if w > 0 {
				used, gaps = used+w, gaps+1
				if columns[i].Drop >= drop {
					next, drop = i, columns[i].Drop
				}
			}
		}
		switch {
		case used+2*gaps <= room:
			return 2, room - used - 2*gaps
		case drop == 0, drop < Extra && used+gaps <= room:
			return 1, room - used - gaps
		}
		widths[next] = 0
	}
}
