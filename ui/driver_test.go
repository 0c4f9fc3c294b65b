package ui

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/snapshot"
	"ratetop/ui/draw"
)

var update = flag.Bool("update", false, "rewrite the golden screens and reports")

// A driver runs the dashboard without a terminal, and each command to its end before the next key.
type driver struct {
	*app
	t       testing.TB
	emitted bytes.Buffer
}

func drive(t testing.TB, feed *fakeFeed, opts Options, width, height int) *driver {
	opts.Zone = seoul
	d := &driver{app: newApp(t.Context(), feed, opts, draw.Bare), t: t}
	d.terminal, d.wall = &d.emitted, func() time.Time { return feed.end }
	d.spinning = true // so that no command sleeps
	d.send(tea.WindowSizeMsg{Width: width, Height: height})
	return d
}

func driveMorning(t testing.TB, width, height int) (*driver, *fakeFeed) {
	feed := morning(same)
	d := drive(t, feed, Options{}, width, height)
	d.send(feed.present())
	return d, feed
}

func (d *driver) send(msg tea.Msg) {
	_, cmd := d.Update(msg)
	d.View()
	d.run(cmd)
}

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case tea.BatchMsg:
		for _, c := range msg {
			d.run(c)
		}
	case finished:
		d.send(msg)
	}
}

var namedKeys = map[string]tea.KeyType{
	"enter": tea.KeyEnter, "esc": tea.KeyEsc, "up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
	"tab": tea.KeyTab, "pgdown": tea.KeyPgDown, "ctrl+u": tea.KeyCtrlU,
}

func keyMsg(name string) tea.KeyMsg {
	if name == "space" {
		return tea.KeyMsg{Type: tea.KeySpace, Runes: []rune{' '}}
	}
	if t, ok := namedKeys[name]; ok {
		return tea.KeyMsg{Type: t}
	}
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)}
}

// keys presses each word of script as one message.
func (d *driver) keys(script string) *driver {
	for name := range strings.FieldsSeq(script) {
		d.send(keyMsg(name))
	}
	return d
}

func (d *driver) shows(texts ...string) *driver {
	d.t.Helper()
	contains(d.t, d.View(), texts...)
	return d
}

func (d *driver) hides(texts ...string) *driver {
	d.t.Helper()
	lacks(d.t, d.View(), texts...)
	return d
}

// selects checks the selected row.
func (d *driver) selects(texts ...string) *driver {
	d.t.Helper()
	_, row, _ := strings.Cut(d.View(), "▸")
	row, _, _ = strings.Cut(row, "\n")
	contains(d.t, row, texts...)
	return d
}

func contains(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.Fatalf("%q is missing from:\n%s", text, got)
		}
	}
}

func lacks(t testing.TB, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if strings.Contains(got, text) {
			t.Fatalf("%q should not be in:\n%s", text, got)
		}
	}
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("..", "testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != string(want) {
		t.Errorf("%s differs; go test ./ui -update rewrites it. Got:\n%s", name, got)
	}
}

func following(name string) *snapshot.Snapshot {
	return &snapshot.Snapshot{Sources: []snapshot.Source{{Name: name, Kind: "file", State: snapshot.SourceFollowing}}}
}
