package tail

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding"

	"ratetop/sources/history"
	"ratetop/sources/otlp"
	"ratetop/sources/pipeline"
)

// An Opener opens files and pipes for one pipeline.
type Opener struct {
	Output os.FileInfo // a file that is never read, or nil

	pipeline *pipeline.Pipeline
	history  *history.History
	encoding encoding.Encoding
	disk     *disk
}

// NewOpener takes the encoding of text with no byte-order mark, which is UTF-8 when empty.
func NewOpener(p *pipeline.Pipeline, h *history.History, encodingName string) (*Opener, error) {
	e, err := encodingNamed(encodingName)
	return &Opener{nil, p, h, e, &disk{waits: !p.Follow, blocked: map[string]map[string]int{}}}, err
}

// A file is one open file. Under rotation it outlives its name, and its row goes on with the next.
type file struct {
	*Opener
	row       *pipeline.Row
	path      string
	handle    *handle // nil once there is no more to read
	info      os.FileInfo
	content   content
	sniffed   int64 // how many bytes content was told from
	offered   bool  // past has returned its log
	duplicate bool  // it is an archive that is still being made of another file

	raw   *switchable // the log's text before decoding
	log   *pipeline.Log
	index *history.Index
	progress

	sum          textSum // kept only for a file that cannot grow
	readTimedOut bool    // the latest read of a file that cannot grow timed out
	following
}

// following is what the follower knows of a file.
type following struct {
	state        state
	earlier      *file  // while it is replaced
	original     *file  // while it is mirroring
	gap          string // while it is truncated: what that may have lost
	comparedSize int64  // while it is replaced or truncated: its size when it was last searched for an overlap

	named    bool        // some path led to it in the latest scan
	realPath string      // its path with links resolved
	grew     time.Time   // when it last gave a line, or lost its name
	caughtUp os.FileInfo // its size and time when there was last nothing more to do; nil while there is
	readErr  error       // why the latest poll failed
}

func (f *file) isLog() bool { return !f.content.scrape && !f.duplicate }

func (o *Opener) openFile(path string, row *pipeline.Row) (*file, error) {
	handle, err := o.disk.open(path)
	if err != nil {
		return nil, err
	}
	f := &file{Opener: o, row: row, path: path, handle: handle}
	if err := f.begin(); err != nil {
		handle.close()
		return nil, err
	}
	return f, nil
}

// begin finds out what the file holds, and rewinds it.
func (f *file) begin() error {
	info, err := f.handle.stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errNotRegular
	}
	start := make([]byte, min(startSize, info.Size()))
	n, err := f.handle.ReadAt(start, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	start = start[:n]
	f.info, f.content = info, contentOf(start, f.encoding)
	f.sniffed = int64(n)
	f.rewind(start)
	f.head, _ = io.ReadAll(io.LimitReader(decompressed(bytes.NewReader(start), start), headSize))
	if f.content.document { // a longer copy closes its brackets later
		f.head = bytes.TrimRight(f.head, "]} \t\r\n")
	}
	return nil
}

// rewind makes the file read from its start, as a new log. start is its first bytes.
func (f *file) rewind(start []byte) {
	f.progress, f.sum = progress{}, textSum{}
	f.raw = &switchable{decompressed(readerFunc(f.read), start)}
	text := f.lines(f.content, f.raw, otlp.Growing)
	if f.pipeline.Follow && !f.content.grows() {
		text = f.summed(text)
	}
	f.log = f.content.newLog(f.row, text, f.info.ModTime())
	f.index = f.history.NewIndex(f.row.Name, f.reopener(f.path, f.info, f.row))
	f.log.Index = f.index
}

// reopener returns a way to find a file again, under its own name or a rotated one.
func (o *Opener) reopener(path string, was os.FileInfo, row *pipeline.Row) history.Reopen {
	return func(offset, line int64) (*pipeline.Log, func()) {
		for _, path := range append([]string{path}, o.siblings(path)...) {
			if info, err := o.disk.stat(path); err == nil && os.SameFile(info, was) {
				return o.openAt(path, row, offset, line)
			}
		}
		return nil, nil
	}
}

// openAt opens a file for a second reading, which leaves its row and its index alone. The log is nil on failure.
func (o *Opener) openAt(path string, row *pipeline.Row, offset, line int64) (log *pipeline.Log, release func()) {
	f, err := o.openFile(path, o.pipeline.NewRow(row.Name, row.Kind, row.Job))
	if err != nil {
		return nil, nil
	}
	if err := f.skip(offset, line); err != nil && !errors.Is(err, io.EOF) {
		f.close()
		return nil, nil
	}
	f.log.Index = nil
	return f.log, f.close
}

// switchable is a reader whose origin can change under the decoder.
type switchable struct{ io.Reader }

// read is a Read that fails when what was read before is no longer there, even if the file has grown back.
func (f *file) read(p []byte) (int, error) {
	if f.pipeline.Follow && f.state == unread && f.sniffed < magicSize {
		// What has come since may show it to be an archive, so it is left until the file is looked at anew.
		if f.offset >= f.sniffed {
			return 0, io.EOF
		}
		p = p[:min(int64(len(p)), f.sniffed-f.offset)]
	}
	n, err := f.handle.ReadAt(p, f.offset)
	var before [anchorSize]byte
	m, anchorErr := f.handle.ReadAt(before[:len(f.anchor)], f.offset-int64(len(f.anchor)))
	if anchorErr != nil && !errors.Is(anchorErr, io.EOF) {
		return 0, anchorErr
	}
	if !bytes.Equal(before[:m], f.anchor) {
		return 0, pipeline.ErrTruncated
	}
	f.advance(p[:n])
	if n > 0 && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}

// skip moves on to a line whose place in the text is known. The start is still read, for a table's header row.
func (f *file) skip(offset, line int64) error {
	if offset < 2*sniffSize {
		return nil
	}
	var taken int64
	counting := readerFunc(func(p []byte) (int, error) {
		n, err := f.log.Text.Read(p)
		taken += int64(n)
		return n, err
	})
	if _, err := f.log.Splitter.Next(counting, sniffSize); err != nil {
		return err
	}
	f.log.Splitter.Skip(offset, line)
	if f.content.seekable {
		f.offset, f.anchor = offset, nil
		return nil
	}
	_, err := io.CopyN(io.Discard, f.log.Text, offset-taken)
	return err
}

// past returns the log, moved on to shortly before from if that is not zero.
func (f *file) past(ctx context.Context, from time.Time) *pipeline.Log {
	if f.offered {
		if err := f.begin(); err != nil {
			f.log.Text = failingReader(err)
			return f.log
		}
	}
	f.offered = true
	if !from.IsZero() {
		f.skipTo(ctx, from)
	}
	f.log.Size = f.info.Size()
	f.log.Grows = f.pipeline.Follow && f.content.grows()
	f.log.MidLine = f.midLine
	return f.log
}

// midLine says whether a writer is half-way through the last line. A buffered one can stay so for minutes.
func (f *file) midLine() bool {
	if line := f.log.Splitter.Pending(); bytes.HasPrefix(line, []byte("{")) {
		return !json.Valid(line)
	}
	return f.pipeline.Now().Sub(f.info.ModTime()) <= lateWriter
}

// close keeps the place in the log, for a longer copy to go on from.
func (f *file) close() {
	if f.handle == nil {
		return
	}
	f.handle.close()
	f.handle, f.state = nil, closed
	if !f.content.grows() {
		f.raw, f.log.Text = nil, nil
	}
}
