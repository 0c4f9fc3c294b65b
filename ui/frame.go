package ui

import (
	"fmt"
	"slices"
	"strconv"

	"ratetop/ui/draw"
)

// View frames the page. The smaller the screen, the more of the frame is left out.
func (a *app) View() string {
	margin := draw.Space(min(a.size.Width/40, 1))
	size := draw.Size{Width: a.size.Width - 2*margin.Width(), Height: a.size.Height}

	a.scene.view = a.scene.Say(a.views[a.tab].name)
	a.scene.framed = a.size.Width >= framedFrom.Width && a.size.Height >= framedFrom.Height

	top := []draw.Line{a.header(size.Width)}
	if size.Height >= 7 {
		top = append(top, a.tabBar(size.Width))
	}
	top = append(top, a.notices(size.Width, max(size.Height/6, 1))...)
	var bottom []draw.Line
	switch {
	case a.prompt.Focused():
		bottom = []draw.Line{a.promptLine(size.Width)}
	case size.Height >= 6:
		bottom = []draw.Line{a.helpBar(size.Width)}
	}

	a.bodyTop = len(top)
	size.Height -= len(top) + len(bottom)
	var body []draw.Line
	if size.Height > 0 {
		body = a.body(size)
		switch {
		case a.message == nil:
		case a.scene.framed:
			body[len(body)-1] = draw.Foot(a.message, size.Width)
		default:
			body[len(body)-1] = a.message
		}
	}
	lines := draw.Fit(slices.Concat(top, body, bottom), a.size.Height)
	for i, line := range lines {
		lines[i] = draw.Join(margin, line)
	}
	return a.scene.theme.Render(lines, a.size.Width)
}

// notices are what the reader must know before trusting the screen.
func (a *app) notices(width, most int) (lines []draw.Line) {
	mark, notices := draw.Join(draw.WarnBadge.Text("!"), draw.Space(1)), slices.Concat(a.programNotices(), a.scene.Lang.Notices(a.latest))
	for _, notice := range notices {
		lines = append(lines, draw.Hang(mark, draw.Strong.Wrap(notice, width-2))...)
	}
	if len(lines) <= most {
		return lines
	}
	lines = nil
	for _, notice := range notices[:min(len(notices), most)] {
		lines = append(lines, draw.Join(mark, draw.Strong.Text(notice)))
	}
	if more := len(notices) - most; more > 0 {
		count := draw.Warn.Text(fmt.Sprintf(" (+%d)", more))
		lines[most-1] = draw.Join(lines[most-1].Clip(width-count.Width()), count)
	}
	return lines
}

// tabBar lists the views, or the way to an opened page, and then the filter.
func (a *app) tabBar(width int) draw.Line {
	var filter draw.Line
	if text := a.scene.filter.text; text != "" && !a.prompt.Focused() {
		filter = draw.Join(draw.Space(2), draw.WarnBadge.Text(" /"+text+" ")).Clip(width / 2)
	}
	width -= filter.Width()
	if len(a.trail) > 0 {
		return draw.Join(a.breadcrumbs(width), filter)
	}
	line := a.tabNames(roomyTabs)
	for style := tightTabs; style <= numberedTabs && line.Width() > width; style++ {
		line = a.tabNames(style)
	}
	return draw.Join(line.Clip(width), filter)
}

// A tabStyle is how much room the tabs take.
type tabStyle uint8

const (
	roomyTabs    tabStyle = iota
	tightTabs             // one space apart, with no counts
	numberedTabs          // only the one on screen has its name
)

func (a *app) tabNames(style tabStyle) (line draw.Line) {
	for i, v := range a.views {
		number, name := strconv.Itoa(i+1), " "+a.scene.Say(v.name)
		if v.badge != nil && v.badge(a.scene.Snapshot) > 0 && style != tightTabs {
			name += fmt.Sprintf(" (%d)", v.badge(a.scene.Snapshot))
		}
		switch {
		case i == a.tab:
			line = draw.Join(line, draw.AccentBadge.Text(" "+number+name+" "))
		case style == roomyTabs:
			line = draw.Join(line, draw.Accent.Text(" "+number), draw.Plain.Text(name+" "))
		case style == tightTabs:
			line = draw.Join(line, draw.Accent.Text(" "+number), draw.Plain.Text(name))
		default:
			line = draw.Join(line, draw.Accent.Text(" "+number+" "))
		}
	}
	return line
}

func (a *app) breadcrumbs(width int) draw.Line {
	line, arrow := draw.Strong.Text(a.page().title(&a.scene)), draw.Faint.Text(" › ")
	for i := len(a.trail) - 2; i >= -1; i-- {
		name := a.scene.Say(a.views[a.tab].name)
		if i >= 0 {
			name = a.trail[i].page.title(&a.scene)
		}
		longer := draw.Join(draw.Plain.Text(name), arrow, line)
		if longer.Width() > width {
			break
		}
		line = longer
	}
	return line.Clip(width)
}
