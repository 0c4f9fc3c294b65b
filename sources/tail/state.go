package tail

import (
	"errors"
	"io"

	"ratetop/sources/pipeline"
)

// A state is what the follower does with a file next.
type state uint8

const (
	// unread: nothing has come from the file, and its first bytes will show what it holds.
	unread state = iota
	// reading: its new lines are delivered.
	reading
	// replaced: it has taken the path of another file, f.earlier, and may repeat what was read of that one.
	replaced
	// truncated: it has lost what was read of it, and may be filled with the same lines again.
	truncated
	// mirroring: so far it is a copy of another open file, f.original, so its lines are passed over.
	mirroring
	// closed: no more is read. It keeps its place, for a longer copy to go on from.
	closed
)

// errWait says that a file stays in its state until it changes, and errRetry until the next scan.
var errWait, errRetry = errors.New("wait for a change"), errors.New("try again")

// step is the transition function. It does one piece of work on a file, and returns the state that follows.
func (fw *follower) step(f *file) (state, error) {
	switch f.state {
	case unread:
		return fw.identify(f)
	case reading:
		return fw.deliver(f)
	case replaced:
		return fw.compareWithRead(f, f.earlier)
	case truncated:
		return fw.compareWithRead(f, f)
	case mirroring:
		return fw.mirror(f)
	case closed:
	}
	return closed, errWait
}

// resumed is the state of a file whose lines from here on are new.
func (f *file) resumed() state {
	if f.offset < magicSize {
		return unread
	}
	return reading
}

// identify looks at the start of an unread file.
func (fw *follower) identify(f *file) (state, error) {
	if err := f.begin(); err != nil {
		return unread, err
	}
	if f.sniffed < magicSize {
		return unread, errWait
	}
	if fw.isOwnOutput(f) {
		f.close()
		f.row.Note("not read: it holds what this command prints")
		return closed, errWait
	}
	if f.original = fw.originalOf(f); f.original != nil {
		return mirroring, nil
	}
	return reading, nil
}

// deliver passes on a block of a file's new lines.
func (fw *follower) deliver(f *file) (state, error) {
	before := f.offset
	err := f.log.DeliverNext()
	if f.offset != before {
		f.grew = fw.pipeline.Now()
	}
	switch {
	case err != nil && !f.content.grows():
		if errors.Is(err, io.EOF) {
			f.log.DeliverRest()
		}
		f.close()
		f.row.End(err)
		return closed, errWait
	case errors.Is(err, pipeline.ErrTruncated):
		fw.readRestFromCopy(f)
		return truncated, nil
	case errors.Is(err, io.EOF):
		return reading, errWait
	}
	return reading, err
}
