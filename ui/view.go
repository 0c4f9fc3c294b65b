package ui

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
)

// A view is a tab of the dashboard. Its place in views is its number key.
type view struct {
	name  message.Template
	page  func() page
	badge func(*snapshot.Snapshot) int // a count beside the name; may be nil
}

var views = []view{
	{"Keys", keysView, nil},
	{"Endpoints", endpointsView, nil},
	{"Jobs", jobsView, nil},
	{"Findings", findingsView, func(s *snapshot.Snapshot) int { return len(s.Groups) }},
	{"Calls", callsView, nil},
	{"Sources", sourcesView, nil},
	{"Headroom", headroomView, nil},
}

// A page is a view, or something opened from one.
type page interface {
	title(s *scene) string
	draw(s *scene, size draw.Size) []draw.Line
	move(s *scene, by int)
}

// A picker is a page with a selected row.
type picker interface {
	page
	open(s *scene) page              // nil when the row leads nowhere
	key(s *scene) (call.KeyID, bool) // the key that the selected row belongs to
	choose(s *scene, key call.KeyID) // selects a row of the key, and pins the selection there
	sort(s *scene, flip bool) string // sorts by the next column, or reverses the order, and describes the result
	click(s *scene, line int)
}

// A loader is a page that needs more than the snapshot. load is called after every event, and returns nil when the
// page has, or has asked for, what it needs.
type loader interface {
	load(ctx context.Context, feed Feed, s *scene) tea.Cmd
	working() bool
	stop()
}

// A scene is all that a page may read.
type scene struct {
	*snapshot.Snapshot                    // what is shown: the present, or a moment that was sought
	present            *snapshot.Snapshot // the latest snapshot or, while paused, the one at the pause
	sought             time.Time          // zero at the present; the snapshot may still be on its way

	phrase.Lang
	zone    *time.Location
	zoom    int           // index in zooms, or autoZoom
	closeUp time.Duration // what autoZoom takes in after a jump to an incident; else zero
	filter  filter
	theme   draw.Theme
	view    string // the name of the tab
	framed  bool   // the terminal has room for frames
	spinner string
	width   int     // the screen's width in cells
	program program // nil except under `ratetop run`
}

// cursor is the moment that the user is at.
func (s *scene) cursor() time.Time {
	if s.sought.IsZero() {
		return s.present.Now
	}
	return s.sought
}

func findKey(s *snapshot.Snapshot, id call.KeyID) *snapshot.Key {
	if i := slices.IndexFunc(s.Keys, func(k *snapshot.Key) bool { return k.KeyID == id }); i >= 0 {
		return s.Keys[i]
	}
	return nil
}
