package tail

import (
	"errors"
	"path/filepath"
	"runtime"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// pollEvery finds new lines where no events come, as on network mounts, and after events were lost.
	pollEvery = 200 * time.Millisecond
	// discoverEvery does the same for new files.
	discoverEvery = time.Second
	// rest gathers the events of a busy writer into fewer reads.
	rest = 5 * time.Millisecond
)

// hasCheapEvents is false on macOS and the BSDs, where watching a directory opens every file in it.
const hasCheapEvents = runtime.GOOS == "linux" || runtime.GOOS == "windows"

// run follows until the session ends. Events only wake it: what has happened is always read from the files.
func (fw *follower) run() {
	w := watcher{watched: map[string]bool{}}
	if hasCheapEvents && !fw.pollOnly {
		if events, err := fsnotify.NewWatcher(); err == nil { // without one, polling does it all
			defer func() { _ = events.Close() }()
			w.Watcher, w.events, w.errors = events, events.Events, events.Errors
		}
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	var discovered time.Time
	var answer chan struct{} // of a request on wake
	for {
		began := time.Now()
		if w.created || answer != nil || began.Sub(discovered) >= discoverEvery {
			fw.discover()
			w.watch(fw)
			w.created = false
			discovered = began
		}
		if fw.scan() && fw.ctx.Err() == nil {
			continue
		}
		if answer != nil {
			answer <- struct{}{}
			answer = nil
		}
		// With many files a scan takes a while, and is not to take all the time.
		earliest := time.Now().Add(min(max(rest, 2*time.Since(began)), 10*rest))
		timer.Reset(pollEvery)
		for waiting, woken := true, false; waiting; {
			select {
			case e := <-w.events:
				if !w.concerns(e, fw) || woken {
					continue
				}
			case err := <-w.errors: // after an overflow, anything may have happened
				w.created = w.created || errors.Is(err, fsnotify.ErrEventOverflow)
			case answer = <-fw.wake:
				waiting = false
			case <-timer.C:
				waiting = false
			case <-fw.ctx.Done():
				return
			}
			woken = true
			timer.Reset(time.Until(earliest))
		}
	}
}

// A watcher watches directories, since a watch on a file ends when the file is renamed.
type watcher struct {
	*fsnotify.Watcher
	events  <-chan fsnotify.Event
	errors  <-chan error
	watched map[string]bool
	paths   map[string]bool // the paths whose events matter
	created bool            // a file may have appeared that a pattern matches
}

func (w *watcher) watch(fw *follower) {
	if w.Watcher == nil {
		return
	}
	add := func(dir string) {
		if !w.watched[dir] {
			_, err := fw.disk.stat(dir)                      // the watcher would hang with its mount
			w.watched[dir] = err == nil && w.Add(dir) == nil // on failure, polling does it
		}
	}
	for _, spec := range fw.specs {
		if spec.Kind == Directory {
			add(filepath.Clean(spec.Target))
		}
	}
	w.paths = map[string]bool{}
	for _, wp := range fw.paths {
		paths := []string{filepath.Clean(wp.path)}
		if f := wp.file; f != nil {
			if f.realPath == "" { // a link's directory shows no writes to its target
				f.realPath, _ = ask(fw.disk, wp.path, func() (string, error) { return filepath.EvalSymlinks(wp.path) })
			}
			paths = append(paths, f.realPath)
		}
		for _, path := range paths {
			w.paths[path] = true
			add(filepath.Dir(path))
		}
	}
}

func (w *watcher) concerns(e fsnotify.Event, fw *follower) bool {
	path := filepath.Clean(e.Name)
	if e.Has(fsnotify.Remove) || e.Has(fsnotify.Rename) {
		delete(w.watched, path)
	}
	if e.Has(fsnotify.Create) {
		for _, spec := range fw.specs {
			w.created = w.created || spec.Kind != File
		}
	}
	return w.created || w.paths[path]
}
