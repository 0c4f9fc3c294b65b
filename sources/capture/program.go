package capture

import (
	"bufio"
	"bytes"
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
	unseen  unseenSet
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
	p.unseen.addCommand(cmd.Path)
	watch := watchDescendants(&p.unseen)
	err := cmd.Start()
	if errors.Is(err, syscall.ENOEXEC) && isText(cmd.Path) {
		p.cmd = inShell(cmd)
		err = p.cmd.Start()
	}
	if err != nil {
		close(p.ended)
		watch(0, p.ended) // which only releases what it holds
		p.Close()
		return nil, err
	}
	go watch(p.cmd.Process.Pid, p.ended)
	go func() {
		_ = p.cmd.Wait() // Status tells how it ended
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

// isText says whether a file's first line has no NUL, by which a shell tells a script from another system's program.
func isText(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = f.Close() }()              // it was only read
	line, _ := bufio.NewReader(f).ReadSlice('\n') // a part of the line will do
	return !bytes.Contains(line, []byte{0})
}

// inShell returns the command that runs a script with no shebang, as a shell or env would.
func inShell(script *exec.Cmd) *exec.Cmd {
	cmd := exec.Command("/bin/sh", append([]string{script.Path}, script.Args[1:]...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = script.Stdin, script.Stdout, script.Stderr
	cmd.Env, cmd.SysProcAttr = script.Env, script.SysProcAttr
	return cmd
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

// RepeatInterrupt ends ratetop by SIGINT if that ended the program. A shell takes any exit status, 130 too, to mean
// that the program dealt with Ctrl+C, and goes on with its script. It follows Close.
func (p *Program) RepeatInterrupt() {
	status, ok := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
	if !ok || !status.Signaled() || status.Signal() != syscall.SIGINT || signal.Ignored(os.Interrupt) {
		return
	}
	signal.Reset(os.Interrupt)
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(os.Interrupt) == nil {
		time.Sleep(time.Second) // another thread may take the signal
	}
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
