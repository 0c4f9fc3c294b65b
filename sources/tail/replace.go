package tail

import (
	"bytes"
	"io"
	"time"
)

// compareWithRead compares a file with what was read at its path before, and goes on after the lines that the two share.
// A truncated file is its own earlier one.
func (fw *follower) compareWithRead(f, earlier *file) (state, error) {
	if f.state == replaced && (f.sniffed < magicSize || !f.content.grows()) {
		if err := f.begin(); err != nil {
			return f.state, err
		}
	}
	l, shared := fw.likeness(f, earlier), int64(0)
	if l == different && f.content.grows() && earlier.content.grows() {
		l, shared = fw.findOverlap(f, earlier)
		if l != different && fw.wasRotated(earlier) { // a new log can start with a line just like the old one's last
			l = different
		}
	}
	switch l {
	case shorter, undecided:
		if l == undecided || fw.beingWritten(f) || fw.disk.isBlocked(f.path) {
			return f.state, errRetry
		}
		return f.state, errWait
	case continues:
		wasMirror := earlier.state == mirroring
		f.takeOver(earlier)
		if wasMirror {
			f.earlier, f.original = nil, earlier.original
			return mirroring, nil
		}
	case overlaps:
		earlier.index.Lose()
		if earlier != f {
			earlier.close()
		}
		if err := f.begin(); err != nil {
			return f.state, err
		}
		f.passOver(shared)
	case different:
		if earlier == f {
			fw.startAfresh(f)
		}
	}
	f.earlier, f.comparedSize = nil, 0
	return f.resumed(), nil
}

func (fw *follower) likeness(f, earlier *file) likeness {
	switch {
	case f.info.Size() == 0:
		return shorter
	case f.content.grows() != earlier.content.grows():
		if bytes.HasPrefix(earlier.head, f.head) || f.info.Size() < magicSize {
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
func (fw *follower) beingWritten(f *file) bool { return !f.content.grows() && fw.justWritten(f) }

func (fw *follower) justWritten(f *file) bool {
	return fw.pipeline.Now().Sub(f.info.ModTime()).Abs() < time.Second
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
