package ui

import (
	"context"
	"fmt"
	"runtime/debug"

	tea "github.com/charmbracelet/bubbletea"
)

// A task is work off the UI's goroutine, of which only the latest request counts.
type task struct {
	cancel context.CancelFunc // nil when idle
	turn   int
}

// finished is the message that hands a task's result over on the UI's goroutine.
type finished func()

func (t *task) working() bool { return t.cancel != nil }

func (t *task) stop() {
	if t.cancel != nil {
		t.cancel()
	}
	t.cancel = nil
	t.turn++
}

// start replaces what t is doing by work. then gets the result, unless t was stopped or started again meanwhile.
func start[T any](ctx context.Context, t *task, work func(context.Context) (T, error), then func(T, error)) tea.Cmd {
	t.stop()
	ctx, t.cancel = context.WithCancel(ctx)
	turn := t.turn
	return func() (msg tea.Msg) {
		// Bubble Tea would print a panic here on the screen that it is about to clear. In Update it prints it afterwards.
		defer func() {
			if r := recover(); r != nil {
				trace := fmt.Sprintf("%v\n%s", r, debug.Stack())
				msg = finished(func() { panic(trace) })
			}
		}()
		result, err := work(ctx)
		return finished(func() {
			if t.turn == turn {
				t.stop()
				then(result, err)
			}
		})
	}
}
