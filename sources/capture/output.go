package capture

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/creack/pty"
)

// The caps on the output that is kept.
const (
	maxLines     = 5000
	maxLineBytes = 4096
)

// Output keeps the latest lines that a program prints.
type Output struct {
	// Sink is for the program to write to. Close it once the program has started.
	Sink  *os.File
	relay io.Closer

	mu       sync.Mutex
	lines    []string
	dropped  int
	partial  []byte
	returned bool // the last byte was a carriage return, so new text replaces the line
}

// OpenOutput starts the relay. Sink is a pseudo-terminal where the system has them, since most programs hold back
// their output to a pipe.
func OpenOutput(terminal *os.File) (*Output, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	source, sink, err := pty.Open()
	if err == nil {
		_ = pty.InheritSize(terminal, sink) // a program can do without a size
	} else {
		source, sink, err = os.Pipe()
	}
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // the relay has its own
	relay := exec.Command(self, RelayArgument)
	relay.Stdin, relay.Stderr, relay.SysProcAttr = source, terminal, ownSession()
	relayed, err := relay.StdoutPipe()
	if err == nil {
		err = relay.Start()
	}
	if err != nil {
		return nil, errors.Join(err, sink.Close())
	}
	o := &Output{Sink: sink, relay: relayed}
	go func() {
		_, _ = io.Copy(o, relayed) // until the output ends, or Release
		_ = relay.Wait()
	}()
	return o, nil
}

// Release sends further output to the terminal.
func (o *Output) Release() {
	_ = o.relay.Close() // it is closed already if the output has ended
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for rest := p; len(rest) > 0; {
		end := bytes.IndexAny(rest, "\r\n")
		if end < 0 {
			o.extend(rest)
			break
		}
		o.extend(rest[:end])
		o.returned = rest[end] == '\r'
		if !o.returned {
			o.endLine()
		}
		rest = rest[end+1:]
	}
	return len(p), nil
}

func (o *Output) extend(text []byte) {
	if o.returned && len(text) > 0 {
		o.partial, o.returned = o.partial[:0], false
	}
	o.partial = append(o.partial, text[:min(len(text), maxLineBytes-len(o.partial))]...)
}

func (o *Output) endLine() {
	o.lines = append(o.lines, string(o.partial))
	o.partial = o.partial[:0]
	if len(o.lines) > maxLines {
		o.lines = o.lines[1:]
		o.dropped++
	}
}

// Lines returns the lines that are kept, with their escape sequences, and how many came before them.
func (o *Output) Lines() (lines []string, dropped int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	lines = slices.Clone(o.lines)
	if len(o.partial) > 0 {
		lines = append(lines, string(o.partial))
	}
	return lines, o.dropped
}
