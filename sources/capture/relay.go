package capture

import (
	"io"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// RelayArgument, as ratetop's only argument, makes it the relay.
const RelayArgument = "--relay-program-output"

// maxBacklog is how much output the relay keeps for a dashboard that has stalled.
const maxBacklog = 4 << 20

// Relay copies the program's output to the dashboard, and to the terminal once the dashboard has gone. It runs as a
// process of its own and never stops reading, so the program neither blocks nor fails when ratetop is stopped or
// killed. A file would do that too, but not on a full disk.
func Relay(program io.Reader, dashboard, terminal io.Writer) {
	signal.Ignore(syscall.SIGPIPE)
	pending := &backlog{ready: make(chan struct{}, 1)}
	go func() {
		_, _ = io.Copy(pending, program) // a pseudo-terminal ends with an error
		close(pending.ready)
	}()
	for range pending.ready {
		output := pending.take()
		if _, err := dashboard.Write(output); err != nil {
			_, _ = terminal.Write(output) // it may have gone too
		}
	}
}

// A backlog keeps the latest bytes written to it.
type backlog struct {
	mu    sync.Mutex
	bytes []byte
	ready chan struct{}
}

func (b *backlog) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.bytes = append(b.bytes, p...)
	if len(b.bytes) > maxBacklog {
		b.bytes = slices.Delete(b.bytes, 0, len(b.bytes)-maxBacklog/2)
	}
	select {
	case b.ready <- struct{}{}:
	default:
	}
	return len(p), nil
}

func (b *backlog) take() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.bytes
	b.bytes = nil
	return taken
}
