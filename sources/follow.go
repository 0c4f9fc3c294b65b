package sources

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"ratetop/model"
)

const (
	// lateWriter is how long a file that has lost its name is read on after its last line.
	lateWriter = 5 * time.Second
	// blocksPerTurn keeps one busy file from starving the others.
	blocksPerTurn = 32
)

// A follower reads what is added to files. It goes by what a file is, not by what it is called: names only lead to
// new files, so rotation by renaming, by deleting or by swapping a link all look the same to it.
type follower struct {
	*Session
	open   []*file // oldest first
	names  []*name
	byPath map[string]*name
	heads  [][]byte           // of files that were closed or truncated, to know their copies by
	rows   map[string]*source // by path, so that a name which comes back keeps its row
	left   []string           // the paths in rows, oldest first
}

// A name is a path that is watched.
type name struct {
	path, job string
	source    *source // made with its first file or failure
	file      *file
	passed    os.FileInfo // the file here was a copy, as of this state
	explicit  bool
	failing   bool
}

func (s *Session) startFollowing(files []*file) {
	if len(s.specs) == 0 {
		return
	}
	fw := s.newFollower(files)
	s.producers++
	s.crew.spawn(func() {
		defer fw.closeAll()
		fw.run()
	})
}

func (s *Session) newFollower(files []*file) *follower {
	fw := &follower{Session: s, open: files, byPath: map[string]*name{}, rows: map[string]*source{}}
	for _, f := range s.files {
		n := &name{path: f.path, job: f.source.job, source: f.source, file: f}
		if f.passed() {
			n.file, n.passed = nil, f.info
		}
		fw.names, fw.byPath[f.path] = append(fw.names, n), n
	}
	for _, f := range files {
		if f.grew = s.now(); f.shape.grows() {
			f.source.state = model.SourceFollowing
		} else {
			f.close()
		}
	}
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return !f.passed() })
	return fw
}

func (fw *follower) closeAll() {
	for _, f := range fw.open {
		f.close()
	}
}

// discover adds the paths that the specs name now.
func (fw *follower) discover() {
	for _, spec := range fw.specs {
		for _, path := range spec.paths() {
			n := fw.byPath[path]
			if n == nil && len(fw.names) < 2*maxFiles {
				n = &name{path: path, job: spec.job, source: fw.rows[path]}
				fw.names, fw.byPath[path] = append(fw.names, n), n
			}
			if n != nil && spec.kind == aFile {
				n.explicit = true
			}
		}
	}
}

// scan reads what is new in every file, and reports whether some has more to give at once.
func (fw *follower) scan() (more bool) {
	for _, f := range fw.open {
		f.named = false
	}
	var fresh []*name
	fw.names = slices.DeleteFunc(fw.names, func(n *name) bool {
		info, err := os.Stat(n.path)
		switch {
		case err != nil && !n.explicit:
			delete(fw.byPath, n.path)
			fw.leave(n)
			return true
		case err != nil:
			fw.report(n, err)
		case !fw.recognise(n, info):
			fresh = append(fresh, n)
		}
		return false
	})
	// Old files first: their lines are the earlier ones, and a copy is known by what has been read.
	fw.open = slices.DeleteFunc(fw.open, func(f *file) bool {
		more = fw.poll(f) || more
		if f.named || fw.now().Sub(f.grew) < lateWriter {
			return false
		}
		fw.retire(f)
		return true
	})
	for _, n := range fresh {
		more = fw.admit(n) || more
	}
	fw.foldRows()
	return more
}

// recognise reports whether the file at a name is one that is known, under this name or another.
func (fw *follower) recognise(n *name, info os.FileInfo) bool {
	// The number of a closed file can be given to a new one.
	is := func(f *file) bool { return os.SameFile(f.info, info) && (f.handle != nil || unchanged(f.info, info)) }
	if n.file == nil || !is(n.file) {
		if n.file != nil {
			n.file.grew = fw.now()
		}
		if n.file = nil; n.passed != nil && unchanged(n.passed, info) {
			return true
		}
		i := slices.IndexFunc(fw.open, is)
		if i < 0 {
			return false
		}
		n.file = fw.open[i]
	}
	n.file.named, n.file.info = true, info
	fw.report(n, nil)
	return true
}

func unchanged(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// poll reads a file's new lines, and reports whether it has more.
func (fw *follower) poll(f *file) (more bool) {
	if f.handle == nil || f.named && f.polled != nil && unchanged(f.polled, f.info) {
		return false
	}
	f.polled = nil
	for range blocksPerTurn {
		before := f.offset
		b, err := f.splitter.Next(f.text, blockSize)
		if fw.deliver(&f.stream, b, true); f.offset != before {
			f.grew = fw.now()
		}
		switch {
		case errors.Is(err, errRewritten):
			fw.recover(f)
		case err != nil && !f.shape.grows():
			src := f.source
			fw.finish(f)
			fw.post(func() { src.end(err) })
			return false
		case errors.Is(err, io.EOF):
			f.polled = f.info
			return false
		case err != nil:
			src := f.source
			fw.post(func() { src.err = cause(err) })
			if n := fw.byPath[f.path]; n != nil {
				n.failing = true
			}
			return false
		}
	}
	return true
}

// finish takes a file's last line and closes it.
func (fw *follower) finish(f *file) {
	if f.handle != nil {
		fw.deliver(&f.stream, f.splitter.Rest(), true)
		f.close()
	}
}

func (fw *follower) retire(f *file) {
	fw.finish(f)
	fw.remember(f.head)
}

// admit starts on the new file at a name, unless it holds lines that have been read under another.
func (fw *follower) admit(n *name) bool {
	if len(fw.open) >= maxFiles {
		fw.report(n, errors.New("too many files: narrow the pattern"))
		return false
	}
	src := n.source
	if src == nil {
		src = fw.newSource(n.path, model.FileSource, n.job)
	}
	f, err := fw.openFile(n.path, src)
	if err != nil {
		if n.explicit || !errors.Is(err, os.ErrNotExist) {
			fw.report(n, err)
		}
		return false
	}
	unfinished := !f.shape.grows() && fw.now().Sub(f.info.ModTime()).Abs() < time.Second
	known := slices.ContainsFunc(fw.open, func(other *file) bool { return other.handle != nil && os.SameFile(other.info, f.info) })
	if unfinished || known || f.shape.scrape || (!n.explicit || n.passed != nil) && fw.isCopy(f) {
		if f.close(); !unfinished && !known {
			n.passed = f.info
		}
		fw.report(n, nil)
		return false
	}
	fw.adopt(n, src)
	fw.report(n, nil)
	fw.post(func() { src.state = model.SourceFollowing })
	f.named, f.grew, n.file, fw.open = true, fw.now(), f, append(fw.open, f)
	return fw.poll(f)
}

func (fw *follower) adopt(n *name, src *source) {
	if n.source == nil {
		n.source = src
		fw.post(func() { fw.sources = append(fw.sources, src) })
	}
}

// report shows a name's failure under Sources, or that it is over.
func (fw *follower) report(n *name, err error) {
	if n.failing == (err != nil) {
		return
	}
	if n.failing = err != nil; n.source == nil {
		fw.adopt(n, fw.newSource(n.path, model.FileSource, n.job))
	}
	src := n.source
	fw.post(func() { src.err = cause(err) })
}

// leave gives up a name that a pattern no longer matches. Its file, if open, is read on for a while.
func (fw *follower) leave(n *name) {
	if n.file != nil {
		n.file.grew = fw.now()
	}
	if src := n.source; src != nil {
		if fw.rows[n.path] == nil {
			fw.rows[n.path], fw.left = src, append(fw.left, n.path)
		}
		fw.post(func() { src.state, src.err = model.SourceEnded, nil })
	}
}
