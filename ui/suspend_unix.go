//go:build unix

package ui

import (
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"
	"golang.org/x/sys/unix"
)

// suspend does nothing where no shell could bring the program back: the system would ignore the stop, and the screen
// would be gone for good.
func suspend() tea.Cmd {
	session, err := unix.Getsid(0)
	if group, _ := unix.Getpgid(0); err != nil || group == session {
		return nil
	}
	return tea.Suspend
}

// retakeOnContinue sets the terminal up again whenever the program goes on after a stop, since the shell has reset it.
// After a stop that it was asked for, Bubble Tea does that itself, and a second time would lose the keys typed meanwhile.
func retakeOnContinue(p *tea.Program, suspended *atomic.Bool) (stop func()) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	go func() {
		for range continued {
			if suspended.Swap(false) {
				continue
			}
			p.Send(tea.Exec(noCommand{}, nil)()) // Bubble Tea lets go of the terminal for a command, and then takes it anew
		}
	}()
	return func() {
		signal.Stop(continued)
		close(continued)
	}
}

type noCommand struct{}

func (noCommand) Run() error          { return nil }
func (noCommand) SetStdin(io.Reader)  {}
func (noCommand) SetStdout(io.Writer) {}
func (noCommand) SetStderr(io.Writer) {}
