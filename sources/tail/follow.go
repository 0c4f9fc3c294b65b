package tail

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"slices"
	"time"

	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

const (
	// lateWriter is how long a file that has lost its name is read on after its last line.
	lateWriter = 5 * time.Second
	// blocksPerTurn keeps one busy file from starving the others.
	blocksPerTurn = 32
	// maxDeletedRows is how many deleted files keep a row of their own under Sources.
	maxDeletedRows = 200
)

// A follower reads what is added to files. It goes by what a file is, not by what it is called: names only lead to
// new files, so rotation by renaming, by deleting or by swapping a link all look the same to it.
type follower struct {
	*Files
	ctx       context.Context
	open      []*file // oldest first
	paths     []*watchedPath
	byPath    map[string]*watchedPath
	heads     [][]byte                 // the first bytes of files that were closed or truncated, to know their copies by
	rows      map[string]*pipeline.Row // by path, so that a name which comes back keeps its row
	last      map[string]*file         // the latest file that was read at each path that has a row
	unwatched map[string]os.FileInfo   // paths that a pattern matches and that were evicted, with their state then
	left      []string                 // the keys of rows, oldest first
}

// A watchedPath is a path that a spec names, whichever file is there.
type watchedPath struct {
	path, job string
	row       *pipeline.Row // made with its first file or failure
	file      *file
	skipped   os.FileInfo // the file here was a copy or a scrape, as of this state
	explicit  bool        // named by itself, not by a pattern
	failing   bool
	readAs    os.FileInfo // the file's size and time when the path was evicted
}

func (fs *Files) newFollower(ctx context.Context) *follower {
	fw := &follower{Files: fs, ctx: ctx, byPath: map[string]*watchedPath{}, rows: map[string]*pipeline.Row{}, last: map[string]*file{}}
	for _, f := range fs.files {
		wp := fw.watch(f.path, f.row.Job, f.row)
		if f.content.scrape {
			wp.row = nil // it is shown with the other pages of its exporter
		}
		if !f.isLog() {
			wp.skipped = f.info
			continue
		}
		wp.file, fw.last[f.path] = f, f
		f.state, f.grew = f.resumed(), fw.pipeline.Now()
		fw.open = append(fw.open, f)
		if !f.content.grows() {
			f.close()
		}
	}
	fw.findMirrors()
	return fw
}

func (fw *follower) watch(path, job string, row *pipeline.Row) *watchedPath {
	wp := &watchedPath{path: path, job: job, row: row}
	fw.paths = append(fw.paths, wp)
	fw.byPath[path] = wp
	return wp
}

// discover adds the paths that the specs name now.
func (fw *follower) discover() {
	unwatched := fw.unwatched
	fw.unwatched = map[string]os.FileInfo{}
	for _, spec := range fw.specs {
		for _, found := range fw.list(spec) {
			wp, was := fw.byPath[found.path], cmp.Or(fw.unwatched[found.path], unwatched[found.path])
			changed := was == nil || found.info != nil && !unchanged(was, found.info)
			if wp == nil && changed && fw.evictPath() {
				wp = fw.watch(found.path, spec.Job, fw.rows[found.path])
				wp.readAs = was
			}
			if wp == nil && was != nil {
				fw.unwatched[found.path] = was
			}
			if wp != nil && spec.Kind == File {
				wp.explicit = true
			}
		}
	}
}

// scan reads what is new in every file, and reports whether some has more to give at once.
func (fw *follower) scan() (more bool) {
	for _, f := range fw.open {
		f.named = false
	}
	var fresh []*watchedPath
	fw.paths = slices.DeleteFunc(fw.paths, func(wp *watchedPath) bool {
		info, err := fw.disk.statFile(wp.path)
		switch {
		case errors.Is(err, errBlocked):
			fw.report(wp, err)
			if wp.file != nil {
				wp.file.named = true
			}
		case err != nil && !wp.explicit:
			fw.leave(wp)
			return true
		case err != nil:
			fw.report(wp, err)
		case !fw.recognise(wp, info):
			fresh = append(fresh, wp)
		}
		return false
	})
	// Old files first: their lines are the earlier ones, and a copy is known by what has been read.
	fw.open = slices.DeleteFunc(fw.open, func(f *file) bool {
		more = fw.poll(f) || more
		if f.named || fw.pipeline.Now().Sub(f.grew) < lateWriter {
			return false
		}
		f.finish()
		fw.remember(f.head)
		return true
	})
	for _, wp := range fresh {
		more = fw.admit(wp) || more
	}
	fw.foldRows()
	return more
}

// recognise reports whether the file at a name is one that is known, under this name or another.
func (fw *follower) recognise(wp *watchedPath, info os.FileInfo) bool {
	// The number of a closed file can be given to a new one.
	is := func(f *file) bool {
		return os.SameFile(f.info, info) && (f.handle != nil || unchanged(f.info, info) && !f.readTimedOut)
	}
	if wp.file == nil || !is(wp.file) {
		if wp.file != nil {
			wp.file.grew = fw.pipeline.Now()
		}
		wp.file = nil
		if wp.skipped != nil && unchanged(wp.skipped, info) {
			return true
		}
		i := slices.IndexFunc(fw.open, is)
		if i < 0 {
			return false
		}
		wp.file = fw.open[i]
	}
	wp.file.named = true
	wp.file.info = info
	if wp.file.readErr == nil {
		fw.report(wp, nil)
	}
	return true
}

func unchanged(a, b os.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// poll steps a file on until it must wait or has had its turn, and reports whether it has more.
func (fw *follower) poll(f *file) (more bool) {
	if f.state == closed || f.named && f.caughtUp != nil && unchanged(f.caughtUp, f.info) {
		return false
	}
	var err error
	for turn := 0; turn < blocksPerTurn && err == nil; turn++ {
		f.state, err = fw.step(f)
	}
	f.caughtUp, f.readErr = nil, nil
	switch {
	case errors.Is(err, errWait):
		f.caughtUp = f.info
	case err != nil && !errors.Is(err, errRetry):
		f.readErr = err
		if wp := fw.byPath[f.path]; wp != nil {
			fw.report(wp, err)
		}
	}
	return err == nil
}

// finish takes a file's last line and closes it.
func (f *file) finish() {
	if f.state != closed && f.state != mirroring {
		f.log.DeliverRest()
	}
	f.close()
}

// admit starts on the new file at a name, unless it holds lines that have been read under another.
func (fw *follower) admit(wp *watchedPath) bool {
	if !fw.evictFile() {
		fw.report(wp, errors.New("too many files: narrow the pattern"))
		return false
	}
	row := wp.row
	if row == nil {
		row = fw.pipeline.NewRow(wp.path, snapshot.FileSource, wp.job)
	}
	f, err := fw.openFile(wp.path, row)
	if err != nil {
		if wp.explicit || !errors.Is(err, os.ErrNotExist) {
			fw.report(wp, err)
		}
		return false
	}
	earlier := fw.last[wp.path]
	if earlier != nil && earlier.earlier != nil { // it was replaced before it could be told what it was
		earlier = earlier.earlier
	}
	later := fw.beingWritten(f) || fw.isOpen(f)
	if later || fw.skips(wp, f, earlier) {
		f.close()
		if !later {
			wp.skipped = f.info
		}
		fw.report(wp, nil)
		return false
	}
	wp.follow(row)
	fw.report(wp, nil)
	switch {
	case earlier != nil && earlier.offset > 0:
		f.state, f.earlier = replaced, earlier
	case wp.grewSinceEviction(f):
		f.passOver(wp.readAs.Size())
		f.state = f.resumed()
	}
	wp.file, wp.readAs, fw.last[wp.path] = f, nil, f
	f.named = true
	f.grew = fw.pipeline.Now()
	fw.open = append(fw.open, f)
	return fw.poll(f)
}

// isOpen says whether the same file is open under another name.
func (fw *follower) isOpen(f *file) bool {
	return slices.ContainsFunc(fw.open, func(other *file) bool { return other.state != closed && os.SameFile(other.info, f.info) })
}

// skips says whether to leave a new file alone until it changes: a metrics page, or a rotated copy that a pattern found.
func (fw *follower) skips(wp *watchedPath, f, earlier *file) bool {
	extends := earlier != nil && len(earlier.head) > 0 && bytes.HasPrefix(f.head, earlier.head)
	switch {
	case f.content.scrape, fw.isOwnOutput(f):
		return true
	case extends, wp.grewSinceEviction(f), wp.explicit && wp.skipped == nil:
		return false
	}
	return fw.isCopy(f)
}

// eventStart matches one of ratetop's own events, and captures the name of its source.
var eventStart = regexp.MustCompile(`^\{(?:"time":"[^"]*",)?"source":("(?:[^"\\]|\\.)*"),"line":`)

// isOwnOutput says whether a new file holds the events of a followed one, as when they come back through tee.
func (fw *follower) isOwnOutput(f *file) bool {
	m := eventStart.FindSubmatch(f.head)
	var source string
	return fw.pipeline.OnCalls != nil && m != nil && json.Unmarshal(m[1], &source) == nil && source != f.path && fw.last[source] != nil
}

// grewSinceEviction says whether a file is the one that was read at the path before the path was evicted.
func (wp *watchedPath) grewSinceEviction(f *file) bool {
	return wp.readAs != nil && os.SameFile(wp.readAs, f.info) && f.content.grows() && f.info.Size() >= wp.readAs.Size()
}

// follow marks the path's row as followed, and shows it if it is new.
func (wp *watchedPath) follow(row *pipeline.Row) {
	row.SetState(snapshot.SourceFollowing)
	if wp.row == nil {
		wp.row = row.Show()
	}
}

// report shows a name's failure under Sources, or that it is over.
func (fw *follower) report(wp *watchedPath, err error) {
	if wp.failing == (err != nil) {
		return
	}
	wp.failing = err != nil
	if wp.row == nil {
		wp.follow(fw.pipeline.NewRow(wp.path, snapshot.FileSource, wp.job))
	}
	wp.row.SetError(pipeline.WithoutPath(err))
}

// leave gives up a name that a pattern no longer matches. Its file, if open, is read on for a while.
func (fw *follower) leave(wp *watchedPath) {
	delete(fw.byPath, wp.path)
	if wp.file != nil {
		wp.file.grew = fw.pipeline.Now()
	}
	if row := wp.row; row != nil {
		if fw.rows[wp.path] == nil {
			fw.rows[wp.path] = row
			fw.left = append(fw.left, wp.path)
		}
		row.SetError(nil)
		row.SetState(snapshot.SourceEnded)
	}
}

// foldRows sums the oldest of the deleted files' rows into one.
func (fw *follower) foldRows() {
	for len(fw.left) > maxDeletedRows {
		path := fw.left[0]
		if row := fw.rows[path]; fw.byPath[path] == nil {
			if slices.ContainsFunc(fw.open, func(f *file) bool { return f.row == row }) {
				return // it is still read
			}
			row.FoldInto("(deleted files)")
			delete(fw.last, path)
		}
		delete(fw.rows, path)
		fw.left = fw.left[1:]
	}
}
