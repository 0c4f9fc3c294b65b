package tail

import (
	"os"
	"sync"
	"syscall"
)

// A namedPipe is a pipe or a device. It is opened by its first Read, since opening blocks until there is a writer.
type namedPipe struct {
	path string

	mu              sync.Mutex
	file            *os.File
	writer          *os.File // opened by close, to end the wait for a writer
	err             error    // why it could not be opened
	opening, closed bool
}

func (n *namedPipe) Read(p []byte) (int, error) {
	n.mu.Lock()
	if n.file == nil && n.err == nil && !n.closed {
		n.opening = true
		n.mu.Unlock()
		file, err := os.Open(n.path)
		n.mu.Lock()
		n.file, n.err, n.opening = file, err, false
		if n.closed {
			_, _ = file.Close(), n.writer.Close() // neither was used
		}
	}
	file, err := n.file, n.err
	n.mu.Unlock()
	if err != nil {
		return 0, err
	}
	return file.Read(p)
}

// failure returns why it could not be opened, or nil.
func (n *namedPipe) failure() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.err
}

func (n *namedPipe) close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	_ = n.file.Close() // it was only read, if it was opened
	if !n.opening {
		return
	}
	// Only a writer ends the wait for one.
	if info, err := os.Stat(n.path); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		n.writer, _ = os.OpenFile(n.path, os.O_RDWR|syscall.O_NONBLOCK, 0) // without one, the opening is left behind
	}
}
