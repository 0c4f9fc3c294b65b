package tail

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

const (
	// patience is how long a session that follows waits for the file system.
	patience = 2 * time.Second
	// maxBlocked is how many paths of a directory may block before all of it is taken to, as on a mount that hangs.
	maxBlocked = 3
)

var (
	errBlocked    = errors.New("the file system does not answer")
	errNotRegular = errors.New("it is no longer a regular file")
)

// A disk makes the calls to the file system, so that one which never returns holds up only its own path.
type disk struct {
	waits bool // calls have no timeout, since a report needs every line

	mu      sync.Mutex
	blocked map[string]map[string]int // calls that were left behind, by directory and name
}

// ask makes a call about a path. It fails at once while an earlier one has not returned.
func ask[T any](d *disk, path string, call func() (T, error)) (T, error) {
	if d.waits {
		return call()
	}
	var value, none T
	var err error
	if d.isBlocked(path) {
		return none, errBlocked
	}
	done := make(chan struct{})
	go func() {
		value, err = call()
		close(done)
	}()
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case <-done:
		return value, err
	case <-timer.C:
	}
	d.block(path, 1)
	go func() {
		<-done
		d.block(path, -1)
	}()
	return none, errBlocked
}

func (d *disk) isBlocked(path string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	dir, name := filepath.Split(path)
	return d.blocked[dir][name] > 0 || len(d.blocked[dir]) >= maxBlocked
}

func (d *disk) block(path string, calls int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	dir, name := filepath.Split(path)
	if d.blocked[dir] == nil {
		d.blocked[dir] = map[string]int{}
	}
	d.blocked[dir][name] += calls
	if d.blocked[dir][name] == 0 {
		delete(d.blocked[dir], name)
	}
}

func (d *disk) stat(path string) (os.FileInfo, error) {
	return ask(d, path, func() (os.FileInfo, error) { return os.Stat(path) })
}

// statFile is stat for a path that must be a regular file.
func (d *disk) statFile(path string) (os.FileInfo, error) {
	info, err := d.stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, errNotRegular
	}
	return info, err
}

func (d *disk) readDir(path string) ([]os.DirEntry, error) {
	return ask(d, path, func() ([]os.DirEntry, error) { return os.ReadDir(path) })
}

// A handle is an open file.
type handle struct {
	disk *disk
	file *os.File
}

// open does not wait for a writer if a followed path has just become a named pipe.
func (d *disk) open(path string) (*handle, error) {
	file, err := ask(d, path, func() (*os.File, error) { return openForReading(path, d.waits) })
	if errors.Is(err, syscall.EWOULDBLOCK) { // a file server holds a lease on it
		return nil, errBlocked
	}
	if err != nil {
		return nil, err
	}
	return &handle{d, file}, nil
}

func (h *handle) stat() (os.FileInfo, error) { return ask(h.disk, h.file.Name(), h.file.Stat) }

var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// ReadAt reads through a buffer of its own, since a read that is left behind may yet write to it.
func (h *handle) ReadAt(p []byte, offset int64) (int, error) {
	if h.disk.waits {
		return h.file.ReadAt(p, offset)
	}
	pooled := readBuffers.Get().(*[]byte)
	if len(*pooled) < len(p) {
		*pooled = make([]byte, len(p))
	}
	buffer := (*pooled)[:len(p)]
	n, err := ask(h.disk, h.file.Name(), func() (int, error) { return h.file.ReadAt(buffer, offset) })
	copy(p, buffer[:n])
	if !errors.Is(err, errBlocked) {
		readBuffers.Put(pooled)
	}
	return n, err
}

// from returns what the file holds from an offset on.
func (h *handle) from(offset int64) io.Reader { return io.NewSectionReader(h, offset, 1<<62) }

func (h *handle) close() { _ = h.file.Close() } // it was only read
