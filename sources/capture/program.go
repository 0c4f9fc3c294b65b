package capture

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// StopGrace is how long a program has to end after Stop, before it is killed.
const StopGrace = 10 * time.Second

// A Program is the user's running command. Until Close, it gets the signals that ratetop gets.
type Program struct {
	cmd     *exec.Cmd
	apart   bool
	signals chan os.Signal
	ended   chan struct{}
}

// Command finds a program as a shell would.
func Command(words []string) (*exec.Cmd, error) {
	path, err := exec.LookPath(words[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, err
	}
	return &exec.Cmd{Path: path, Args: words}, nil
}

// FailureStatus is a shell's exit status for a command that did not start.
func FailureStatus(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127
	}
	return 126
}

// Start starts cmd. If apart, it is cut off from the terminal, which the dashboard needs for itself.
func Start(cmd *exec.Cmd, apart bool) (*Program, error) {
	p := &Program{cmd: cmd, apart: apart, signals: make(chan os.Signal, 8), ended: make(chan struct{})}
	if apart {
		cmd.SysProcAttr = ownSession()
	}
	for _, s := range forwarded {
		if !signal.Ignored(s) { // a signal that nohup ignores must stay ignored in the program
			signal.Notify(p.signals, s)
		}
	}
	if err := cmd.Start(); err != nil {
		p.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // Status tells how it ended
		close(p.ended)
	}()
	go func() {
		for s := range p.signals {
			if apart || !typed(s) {
				p.signal(s)
			}
		}
	}()
	return p, nil
}

// Ended is closed when the program has ended.
func (p *Program) Ended() <-chan struct{} { return p.ended }

// Running says whether the program has yet to end.
func (p *Program) Running() bool {
	select {
	case <-p.ended:
		return false
	default:
		return true
	}
}

// Status waits for the program's end and returns its exit status, which for a signal is 128 and its number.
func (p *Program) Status() int {
	<-p.ended
	if status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop asks the program to end, and kills it if it has not after StopGrace.
func (p *Program) Stop() {
	p.signal(syscall.SIGTERM)
	time.AfterFunc(StopGrace, func() { p.signal(os.Kill) })
}

func (p *Program) signal(s os.Signal) {
	if p.Running() {
		_ = send(p.cmd.Process, s, p.apart) // it may have ended this moment
	}
}

// Close lets signals act on ratetop again.
func (p *Program) Close() {
	signal.Stop(p.signals)
	close(p.signals)
}
