package tail

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"

	"ratetop/parse/names"
	"ratetop/sources/pipeline"
)

// minSharedLines with times are too many for two logs to start with by coincidence.
const minSharedLines = 4

// originalOf returns the open file that a plain file starts just like, or nil.
func (fw *follower) originalOf(f *file) *file {
	for _, other := range fw.open {
		if other != f && other.state == reading && other.row != f.row && startAlike(f, other) && pipeline.MayCopy(f.row, other.row) {
			return other
		}
	}
	return nil
}

func startAlike(a, b *file) bool {
	shared := a.head[:min(len(a.head), len(b.head))]
	if !bytes.HasPrefix(b.head, shared) || !a.content.grows() || !b.content.grows() {
		return false
	}
	return timeOfDay.Match(shared) && (len(shared) == headSize || bytes.Count(shared, []byte{'\n'}) >= minSharedLines)
}

// findMirrors marks the files that were copies at the start, since they may be copied again. What they held then has
// been counted once.
func (fw *follower) findMirrors() {
	for _, f := range fw.open {
		if f.state != reading || !names.NamedAsCopy(filepath.Base(f.path)) {
			continue
		}
		if original := fw.originalOf(f); original != nil && f.compare(original.handle) == continues {
			f.state, f.original = mirroring, original
		}
	}
}

// mirror passes over the next block of a file, as far as its original has the same bytes.
func (fw *follower) mirror(f *file) (state, error) {
	if f.original.state == closed {
		return f.resumed(), nil
	}
	ours, theirs := make([]byte, pipeline.BlockSize), make([]byte, pipeline.BlockSize)
	n, err := f.handle.ReadAt(ours, f.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return mirroring, err
	}
	m, err := f.original.handle.ReadAt(theirs[:n], f.offset)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return mirroring, err
	case f.compare(f.handle) != continues: // it is being written anew
		return unread, nil
	case !bytes.Equal(ours[:m], theirs[:m]): // it is a log of its own after all
		return reading, f.begin()
	case m > 0:
		if f.offset == 0 {
			f.row.Note("left out as far as it is a copy of " + f.original.row.Name)
		}
		f.passOver(int64(m))
		return mirroring, nil
	case n == 0:
		return mirroring, errWait
	case fw.justWritten(f.original): // one program may write both, and this one first
		return mirroring, errRetry
	}
	return f.resumed(), nil
}
