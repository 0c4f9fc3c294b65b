package tail

import (
	"cmp"
	"io"
	"os"
	"slices"

	"ratetop/sources/pipeline"
)

// maxFiles caps the files that are open at once. Twice as many paths are watched.
const maxFiles = 4096

func (fs *Files) maxFiles() int { return cmp.Or(fs.fileCap, maxFiles) }

// idle says whether all that a file holds has been read.
func (f *file) idle() bool { return f.handle == nil || f.caughtUp != nil }

// evictFile closes the file that has been quiet for longest, if no more can be open, and reports whether one more can.
// Should an evicted file grow after all, it is opened again and read on, as a longer copy is.
func (fw *follower) evictFile() bool {
	var quietest *file
	open := 0
	for _, f := range fw.open {
		if f.handle == nil {
			continue
		}
		open++
		if f.idle() && (quietest == nil || f.info.ModTime().Before(quietest.info.ModTime())) {
			quietest = f
		}
	}
	if open >= fw.maxFiles() && quietest != nil {
		quietest.close()
		open--
	}
	return open < fw.maxFiles()
}

// evictPath stops watching the path that has been quiet for longest, if no more can be watched, and reports
// whether one more can.
func (fw *follower) evictPath() bool {
	if len(fw.paths) < 2*fw.maxFiles() {
		return true
	}
	var quietest *watchedPath
	var state os.FileInfo
	for _, wp := range fw.paths {
		info := wp.skipped
		if wp.file != nil {
			info = wp.file.info
		}
		if info != nil && !wp.explicit && (wp.file == nil || wp.file.idle()) && (state == nil || info.ModTime().Before(state.ModTime())) {
			quietest, state = wp, info
		}
	}
	if quietest == nil {
		return false
	}
	if quietest.file != nil {
		quietest.file.close()
	}
	fw.paths = slices.DeleteFunc(fw.paths, func(wp *watchedPath) bool { return wp == quietest })
	fw.leave(quietest)
	fw.unwatched[quietest.path] = state
	return true
}

// passOver moves past the next bytes, whose lines have been counted already.
func (f *file) passOver(size int64) {
	f.raw.Reader = io.LimitReader(readerFunc(f.read), size)
	for err := error(nil); err == nil; {
		_, err = f.log.Splitter.Next(f.log.Text, pipeline.BlockSize)
	}
	f.raw.Reader = readerFunc(f.read)
}
