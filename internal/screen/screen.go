//go:build unix

// Package screen runs a program in a pseudo-terminal and reads its screen, for tests and the benchmark.
package screen

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// A Terminal is a running program's terminal. It answers no query, as some real ones do not.
type Terminal struct {
	Cmd *exec.Cmd
	TTY *os.File // the program's end, for looking at its modes

	keyboard *os.File
	changed  chan struct{}
	mu       sync.Mutex
	emulator *vt.Emulator
	raw      []byte
}

// Start runs cmd in a new terminal. A Stdin that is set is left as it is.
func Start(cmd *exec.Cmd, width, height int) (*Terminal, error) {
	keyboard, tty, err := pty.Open()
	if err == nil {
		err = pty.Setsize(keyboard, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
	}
	if err != nil {
		return nil, err
	}
	t := &Terminal{Cmd: cmd, TTY: tty, keyboard: keyboard, changed: make(chan struct{}, 1), emulator: vt.NewEmulator(width, height)}
	cmd.Stdout, cmd.Stderr = tty, tty
	if cmd.Stdin == nil {
		cmd.Stdin = tty
	}
	cmd.Env = append(append(os.Environ(), "TERM=xterm-256color", "CI=", "NO_COLOR=", "LANG=C.UTF-8", "XDG_CONFIG_HOME="+os.TempDir()+"/none"), cmd.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1} // so that /dev/tty leads to its output
	go func() { _, _ = io.Copy(io.Discard, t.emulator) }()                       // drop the emulator's answers to queries
	go func() { _, _ = io.Copy(t, keyboard) }()
	return t, cmd.Start()
}

// maxRaw caps what Raw keeps.
const maxRaw = 1 << 20

// Write draws the program's output.
func (t *Terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.raw = append(t.raw[max(len(t.raw)-maxRaw, 0):], p...)
	select {
	case t.changed <- struct{}{}:
	default:
	}
	return t.emulator.Write(p)
}

// String returns the text on the screen.
func (t *Terminal) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.emulator.String()
}

// Raw returns the latest bytes that the program has written.
func (t *Terminal) Raw() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.raw)
}

// Await returns once the screen shows every text, or with an error after half a minute.
func (t *Terminal) Await(texts ...string) error {
	deadline := time.After(30 * time.Second)
	for _, text := range texts {
		for !strings.Contains(t.String(), text) {
			select {
			case <-t.changed:
			case <-deadline:
				return fmt.Errorf("no %q on the screen:\n%s", text, t)
			}
		}
	}
	return nil
}

// Type presses keys.
func (t *Terminal) Type(keys string) error {
	_, err := t.keyboard.WriteString(keys)
	return err
}

// Quit presses Ctrl+C, waits for the program to end, and closes the terminal.
func (t *Terminal) Quit() error {
	defer t.Close()
	if err := t.Type("\x03"); err != nil {
		return err
	}
	return t.Cmd.Wait()
}

// Close ends the program if it still runs, and closes the terminal.
func (t *Terminal) Close() {
	_, _, _ = t.Cmd.Process.Kill(), t.TTY.Close(), t.keyboard.Close() // each may have been done already
}
