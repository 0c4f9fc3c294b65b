package pipeline

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"ratetop/model/call"
	"ratetop/parse"
)

// A Log is one text, read from its start onwards. A row has a new one after each rotation.
type Log struct {
	Text     io.Reader
	Splitter *parse.Splitter
	Index    Index // nil when it cannot be read again

	// For a log of Stored.Past.
	Size    int64       // in bytes; zero if unknown
	Piped   bool        // Past cannot give it a second time
	Grows   bool        // its source goes on to follow it
	MidLine func() bool // for a log that grows: whether a last line with no newline is still being written

	row      *Row
	copies   *copySet // nil unless it overlaps another log, or itself
	job      string   // replaces the job that its name gives, once it is known to copy another log
	position int64    // the offset after the latest block that was assembled
	err      error    // what stopped the reading of its stored part
}

// An Index learns where in a log each time is. It is shown each parsed block, and then the calls that came of it.
type Index interface {
	NoteBlock(*parse.Block)
	NoteCalls([]call.Call)
}

// ErrTruncated from a log's Text ends it without marking it as broken: its source deals with that.
var ErrTruncated = errors.New("the file was truncated")

// NewLog returns a log of this row. written gives its timestamps the year or day that they lack.
func (r *Row) NewLog(text io.Reader, written time.Time) *Log {
	source := parse.Source{Name: r.Name, Job: r.Job, File: filepath.Base(r.Name), Written: written}
	return &Log{Text: text, Splitter: r.Parser.NewSplitter(source), row: r}
}

// DeliverNext reads once, and delivers the lines that are whole by then as just written. It returns the read's error.
func (l *Log) DeliverNext() error {
	b, err := l.Splitter.Next(l.Text, BlockSize)
	l.deliver(b, true)
	return err
}

// DeliverRest delivers a last line that has no newline.
func (l *Log) DeliverRest() { l.deliver(l.Splitter.Rest(), true) }

// ReadAll parses the rest of the log on the caller's goroutine, for a row that is not shown.
func (l *Log) ReadAll(ctx context.Context, take func([]call.Call)) {
	worker := l.row.Parser.NewWorker()
	for l.err == nil && ctx.Err() == nil {
		var b *parse.Block
		b, l.err = l.Splitter.Next(l.Text, BlockSize)
		if b == nil && l.err != nil {
			b = l.Splitter.Rest()
		}
		if b != nil {
			worker.Parse(b)
			take(l.assemble(b))
		}
	}
	l.row.flushTo(take)
}

// deliver passes a block through the workers and on to the engine.
func (l *Log) deliver(b *parse.Block, justWritten bool) {
	if b == nil {
		return
	}
	p := l.row.pipeline
	if justWritten {
		b.Arrived = p.Now()
	}
	queued := p.pool.parse(b, false)
	p.post(func() {
		if p.pool.wait(queued) {
			calls := l.assemble(b)
			l.rename(calls)
			p.checkZone(l.row, calls)
			if justWritten {
				p.noteLag(calls)
			}
			p.take(calls)
		}
	})
}

func (l *Log) assemble(b *parse.Block) []call.Call {
	l.position = b.Offset + int64(b.Len())
	l.row.updated = l.row.pipeline.Now()
	if l.Index != nil {
		l.Index.NoteBlock(b)
	}
	return l.indexed(l.row.assembler.Assemble(b))
}

func (l *Log) indexed(calls []call.Call) []call.Call {
	if l.Index != nil {
		l.Index.NoteCalls(calls)
	}
	return calls
}
