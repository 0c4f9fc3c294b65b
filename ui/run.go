package ui

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"ratetop/model/message"
	"ratetop/ui/draw"
)

// Options tune the dashboard. The zero value is ready to use.
type Options struct {
	Zone  *time.Location // local when nil
	Lang  message.Lang   // "en" or "ko"; empty is "en"
	Theme string         // "auto", "dark" or "light"; empty is "auto"

	ASCII bool // draw with ASCII only
	Mouse bool // take the wheel and clicks, at the cost of the terminal's own selection
	Bell  bool // ring on a new critical finding

	RawLines bool  // as in report.Report, for saved postmortems
	Saver    Saver // when nil, postmortems go to the working directory, and overwrite no file

	ReadFlags string // the flags that the input is read with, quoted for a shell, for the what-if command that is copied
}

// A Saver stores the dashboard's postmortems.
type Saver interface {
	// Save takes a name without an extension, and returns the name it used.
	Save(name string, html, markdown []byte) (string, error)
}

// framesPerSecond is how often the renderer wakes, even when idle.
const framesPerSecond = 20

// Run shows the dashboard until the user quits, ctx ends, the feed stops, or SIGINT, SIGTERM or SIGHUP arrives. Keys
// are read from the controlling terminal when stdin is a pipe.
func Run(ctx context.Context, feed Feed, opts Options) error {
	palette, err := choosePalette(opts.Theme, os.Getenv)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	var suspended atomic.Bool
	noteSuspend := tea.WithFilter(func(_ tea.Model, msg tea.Msg) tea.Msg {
		if _, ok := msg.(tea.SuspendMsg); ok {
			suspended.Store(true)
		}
		return msg
	})
	settings := []tea.ProgramOption{noteSuspend, tea.WithAltScreen(), tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler()}
	if opts.Mouse {
		settings = append(settings, tea.WithMouseCellMotion())
	}
	// All background work runs as commands, in which Bubble Tea catches a panic and restores the terminal.
	program := tea.NewProgram(newApp(ctx, feed, opts, palette), settings...)
	defer retakeOnContinue(program, &suspended)()
	if _, err := program.Run(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("dashboard: %w", err)
	}
	return nil
}

// choosePalette never asks the terminal for its background: one that does not answer would cost five seconds.
func choosePalette(theme string, getenv func(string) string) (draw.Palette, error) {
	if theme == "" || theme == "auto" {
		theme = backgroundOf(getenv("COLORFGBG"))
	}
	palette, ok := map[string]draw.Palette{"auto": draw.Neutral, "dark": draw.Dark, "light": draw.Light}[theme]
	switch {
	case !ok:
		return palette, fmt.Errorf("unknown theme %q: want auto, dark or light", theme)
	case getenv("NO_COLOR") != "", getenv("TERM") == "dumb":
		return draw.Mono, nil
	}
	return palette, nil
}

// backgroundOf reads COLORFGBG, whose last field is the background's ANSI colour.
func backgroundOf(colours string) string {
	switch n, err := strconv.Atoi(colours[strings.LastIndexByte(colours, ';')+1:]); {
	case err != nil:
		return "auto"
	case n == 7, n > 8:
		return "light"
	}
	return "dark"
}
