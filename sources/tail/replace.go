package tail

import (
	"bytes"
	"io"
	"time"
)

// settle compares a file with what was read at its path before, and goes on from there if it is a longer copy. It
// reports false while the file is too short to tell.
func (fw *follower) settle(f *file) bool {
	earlier := f.earlier
	switch fw.likeness(f, earlier) {
	case shorter:
		return false
	case continues:
		f.takeOver(earlier)
	case different:
		if earlier == f {
			fw.startAfresh(f)
		}
	}
	f.earlier = nil
	return true
}

func (fw *follower) likeness(f, earlier *file) likeness {
	switch {
	case f.info.Size() == 0:
		return shorter
	case f.content.grows() != earlier.content.grows():
		if bytes.HasPrefix(earlier.head, f.head) || f.info.Size() < int64(len(zstdMagic)) {
			return shorter
		}
		return different
	case !f.content.grows():
		return fw.likenessOfText(f, earlier)
	}
	l := earlier.compare(f.handle)
	if l != different && !earlier.timed() && (l == shorter || fw.wasRotated(earlier)) {
		return different
	}
	return l
}

// likenessOfText compares archives or documents. It leaves one that continues at the place to go on from.
func (fw *follower) likenessOfText(f, earlier *file) likeness {
	if fw.beingWritten(f) {
		return shorter
	}
	text := readerFunc(func(p []byte) (int, error) {
		if err := fw.ctx.Err(); err != nil {
			return 0, err
		}
		return f.log.Text.Read(p)
	})
	_, _ = io.CopyN(io.Discard, text, earlier.sum.length) // the sum shows how far it got
	// Batches of OTLP are put in order, so the text of half an archive is not quite the start of the whole one's.
	if f.sum == earlier.sum || f.sum.length == earlier.sum.length && f.content.batches && bytes.Equal(f.head, earlier.head) {
		return continues
	}
	l := different
	if f.sum.length < earlier.sum.length && bytes.HasPrefix(earlier.head, f.head) && earlier.timed() {
		l = shorter
	}
	if f.begin() != nil {
		return shorter
	}
	return l
}

// beingWritten says whether to leave an archive or a document for now, since each reading of it begins at its start.
func (fw *follower) beingWritten(f *file) bool {
	return !f.content.grows() && fw.pipeline.Now().Sub(f.info.ModTime()).Abs() < time.Second
}

// takeOver goes on where the reading of an earlier file stopped, with its half line and its header row.
func (f *file) takeOver(earlier *file) {
	if earlier == f {
		return
	}
	if f.content.grows() {
		f.content, f.progress, f.raw, f.log = earlier.content, earlier.progress, earlier.raw, earlier.log
		f.raw.Reader = readerFunc(f.read)
	} else {
		f.log.Splitter = earlier.log.Splitter
	}
	f.index = earlier.index
	f.log.Index = f.index
	f.index.Move(f.reopener(f.path, f.info, f.row))
	f.row.Resume()
	earlier.close()
	earlier.earlier = nil
}
