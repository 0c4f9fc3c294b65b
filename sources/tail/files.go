// Package tail holds the sources that are read on this machine: files, through any rotation, pipes and saved scrapes.
//
// File events wake the follower, and it also polls, for network mounts and lost events. A rotated copy is recognised by
// its name and first kilobyte. After a rename the old file is read until it is quiet, and after a copytruncate the
// unread lines are taken from the copy.
package tail

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/pipeline"
)

// Files is the one source of all files, patterns and directories, since a file may move from one of them to another.
type Files struct {
	*Opener
	specs []Spec
	files []*file // those that were there at the start

	// Tests set the rest.

	// wake makes the follower look at every path at once. It answers on the channel that it was sent when it has.
	wake chan chan struct{}
	// pollOnly ignores the file system's events, as if the files were on a network mount.
	pollOnly bool
	// fileCap is a lower cap on open files, or zero.
	fileCap int
}

// Add opens the files that a spec names now.
func (fs *Files) Add(spec Spec) error {
	fs.specs = append(fs.specs, spec)
	if spec.Kind == Directory {
		if _, err := fs.disk.readDir(spec.Target); err != nil && !errors.Is(err, errBlocked) {
			return cannotRead(spec.Target, err)
		}
	}
	for _, found := range fs.list(spec) {
		path := found.path
		if len(fs.files) == fs.maxFiles() {
			return fmt.Errorf("more than %d files: narrow the pattern", fs.maxFiles())
		}
		f, err := fs.openFile(path, fs.pipeline.NewRow(path, snapshot.FileSource, spec.Job))
		switch {
		case err != nil && (spec.Kind == File && !errors.Is(err, errBlocked) || !fs.pipeline.Follow):
			return cannotRead(path, err)
		case err != nil: // the follower shows it, and tries again
		case slices.ContainsFunc(fs.files, func(other *file) bool { return os.SameFile(f.info, other.info) }):
			f.close()
		default:
			fs.files = append(fs.files, f)
			if !f.content.scrape {
				f.row.Show()
			}
		}
	}
	return nil
}

// SkipArchives leaves out an app.log.1.gz that is still being made of app.log.1. It is for after the last Add.
func (fs *Files) SkipArchives() {
	byPath := map[string]*file{}
	for _, f := range fs.files {
		byPath[f.path] = f
	}
	for _, f := range fs.files {
		plain := byPath[strings.TrimSuffix(f.path, filepath.Ext(f.path))]
		recent := fs.pipeline.Now().Sub(f.info.ModTime()).Abs() < lateWriter
		if fs.pipeline.Follow && recent && f.content.compressed && !f.content.scrape && plain != nil && plain != f && len(f.head) > 0 && bytes.HasPrefix(plain.head, f.head) {
			f.duplicate = true
			f.row.Note("not read: it is a copy of " + plain.row.Name)
			f.row.End(nil)
		}
	}
}

// Extent implements pipeline.Stored.
func (fs *Files) Extent(ctx context.Context) (first, last call.Instant, err error) {
	for _, f := range fs.files {
		from, to := f.extent(ctx)
		first, last = pipeline.Widen(first, last, from, to)
	}
	return first, last, nil
}

// Past implements pipeline.Stored.
func (fs *Files) Past(ctx context.Context, from time.Time) (logs []*pipeline.Log) {
	for _, f := range fs.files {
		if f.isLog() {
			logs = append(logs, f.past(ctx, from))
		}
	}
	return logs
}

// Run follows the files, if the session does.
func (fs *Files) Run(ctx context.Context, _ pipeline.Span) error {
	if fs.pipeline.Follow && len(fs.specs) > 0 {
		fw := fs.newFollower(ctx)
		defer func() { closeAll(fw.open) }()
		fw.run()
	}
	return nil
}

// Close implements pipeline.Stored.
func (fs *Files) Close() { closeAll(fs.files) }

func closeAll(files []*file) {
	for _, f := range files {
		f.close()
	}
}
