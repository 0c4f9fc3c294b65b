package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/human"
	"ratetop/model/snapshot"
	"ratetop/parse"
)

// A Row is one line of the Sources view: a file, a pipe or a server. A Source delivers through its exported methods,
// which hand over to the pipeline's goroutine and block while that is behind.
type Row struct {
	Name, Job string
	Kind      snapshot.SourceKind
	Parser    *parse.Parser // with this source's own options
	pipeline  *Pipeline
	lines     *Log // made by the first Lines

	// The rest belongs to the pipeline's goroutine.
	assembler       *parse.Assembler
	state           snapshot.SourceState
	err             error // why it is failing now
	updated         time.Time
	page            snapshot.Source // the Page of the latest Health that was a success
	duplicates      int64           // calls that another source had too
	unjoined        int64           // delays and dry runs in nginx's error log that no access line was found for
	copied          int64           // calls that were left out as a copy of the source copyOf
	copyOf          string
	readErrors      []error
	notes, warnings []string
}

// Health is how one attempt to read a server or a metrics page went.
type Health struct {
	Page snapshot.Source // its Lines, Malformed, Formats, Problems, Warnings and Notes count; zero for log lines
	Err  error           // must hold no credential
}

// NewRow returns a row that is loading, and is not shown yet. The name must hold no credential.
func (p *Pipeline) NewRow(name string, kind snapshot.SourceKind, job string) *Row {
	parser, ownJob := p.Parser, ""
	if kind == snapshot.FileSource || kind == snapshot.PipeSource {
		parser, ownJob = p.Parser.For(name)
	}
	return &Row{Name: human.Clean(name), Job: cmp.Or(job, ownJob), Kind: kind, Parser: parser, pipeline: p,
		assembler: parser.NewAssembler(), state: snapshot.SourceLoading}
}

// Show lists the row under Sources, and returns it.
func (r *Row) Show() *Row {
	r.pipeline.post(func() { r.pipeline.rows = append(r.pipeline.rows, r) })
	return r
}

// Lines takes whole log lines in time order, each ending in a newline.
func (r *Row) Lines(text []byte) {
	if r.lines == nil {
		r.lines = r.NewLog(nil, r.pipeline.Now())
	}
	for rest := bytes.NewReader(text); rest.Len() > 0; {
		b, _ := r.lines.Splitter.Next(rest, BlockSize) // reading memory cannot fail
		r.lines.deliver(b, false)
	}
}

// Metrics takes one scrape or step, and keeps it.
func (r *Row) Metrics(m *call.Metrics) {
	r.pipeline.post(func() {
		r.pipeline.engine.AddMetrics(m)
		r.pipeline.Recorder.KeepMetrics(m)
	})
}

// Health is for after every attempt. A failure makes the row's metrics stale.
func (r *Row) Health(h Health) {
	r.pipeline.post(func() {
		r.err = h.Err
		if h.Err != nil {
			r.pipeline.engine.ScrapeFailed(r.Name)
			return
		}
		r.page = h.Page
		r.updated = r.pipeline.Now()
	})
}

// SetState moves the row on. The first move says that its past has been delivered, or could not be.
func (r *Row) SetState(state snapshot.SourceState) { r.pipeline.post(func() { r.setState(state) }) }

func (r *Row) setState(state snapshot.SourceState) {
	wasLoading := r.state == snapshot.SourceLoading
	r.state = state
	if wasLoading {
		r.flush()
		r.pipeline.releasePast()
	}
}

// SetError shows why the row is failing or, given nil, that it no longer is.
func (r *Row) SetError(err error) { r.pipeline.post(func() { r.err = err }) }

// End says that a log has no more to give. One that stops short with an error is broken input, not a failure.
func (r *Row) End(readErr error) {
	r.pipeline.post(func() {
		r.flush()
		r.noteReadError(readErr)
		r.setState(snapshot.SourceEnded)
	})
}

// Resume takes back the errors of a log that stopped short, when the rest of it has come.
func (r *Row) Resume() { r.pipeline.post(func() { r.readErrors = nil }) }

func (r *Row) noteReadError(err error) {
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, ErrTruncated) {
		r.readErrors = append(r.readErrors, WithoutPath(err))
	}
}

// Finish ends the row, as failing if err is not nil. It returns err under the row's name, for Run to return.
func (r *Row) Finish(err error) error {
	if err != nil {
		err = fmt.Errorf("%s: %w", r.Name, err)
	}
	r.SetError(err)
	r.End(nil)
	return err
}

// maxNotes caps the notes that a row gathers as it goes. The latest are kept.
const maxNotes = 5

// Note tells of a gap or a choice.
func (r *Row) Note(text string) {
	r.pipeline.post(func() { r.notes = append(r.notes[max(len(r.notes)+1-maxNotes, 0):], text) })
}

// Warn tells of what leaves the figures in doubt until the user sets something.
func (r *Row) Warn(text string) { r.pipeline.post(func() { r.warnings = append(r.warnings, text) }) }

// FoldInto takes the row away, and adds its counts to one last row of that name.
func (r *Row) FoldInto(name string) {
	p := r.pipeline
	p.post(func() {
		r.flush()
		d, sum := r.describe(), p.folded
		p.folded = snapshot.Source{
			Name: name, Kind: r.Kind, State: snapshot.SourceEnded,
			Lines: sum.Lines + d.Lines, Calls: sum.Calls + d.Calls, Ignored: sum.Ignored + d.Ignored, Malformed: sum.Malformed + d.Malformed,
		}
		p.rows = slices.DeleteFunc(p.rows, func(other *Row) bool { return other == r })
	})
}

// forget drops what has been read, so that the row's log can be read again.
func (r *Row) forget() {
	r.assembler = r.Parser.NewAssembler()
	r.duplicates, r.unjoined, r.copied, r.copyOf = 0, 0, 0, ""
}

func (r *Row) flush() { r.flushTo(r.pipeline.take) }

func (r *Row) flushTo(take func([]call.Call)) {
	for more := true; more; {
		calls := r.assembler.FlushPart(r.pipeline.Now())
		more = len(calls) > 0
		take(calls)
	}
}

func (r *Row) describe() snapshot.Source {
	d := snapshot.Source{Name: r.Name, Kind: r.Kind, State: r.state, Updated: r.updated}
	r.assembler.Describe(&d)
	if d.Lines == 0 {
		d.Lines, d.Malformed, d.Problems = r.page.Lines, r.page.Malformed, r.page.Problems
		if len(r.page.Formats) > 0 {
			d.Formats, d.Fields = r.page.Formats, nil
		}
	}
	for _, err := range r.readErrors {
		d.Problems = append(d.Problems, snapshot.Problem{Line: d.Lines + 1, Reason: "cannot be read further: " + err.Error()})
		d.Malformed++
	}
	d.Notes = slices.Concat(d.Notes, r.page.Notes, r.notes)
	d.Warnings = slices.Concat(d.Warnings, r.page.Warnings, r.warnings)
	if r.duplicates > 0 {
		d.Calls -= r.duplicates
		d.Ignored += r.duplicates
		d.Notes = append(d.Notes, human.Count(r.duplicates, "call")+" logged twice, and counted once")
	}
	if r.unjoined > 0 {
		d.Notes = append(d.Notes, human.Count(r.unjoined, "request")+" delayed or refused in a dry run, and not counted: give the access log too")
	}
	if r.copied > 0 {
		d.Calls -= r.copied
		d.Ignored += r.copied
		d.Notes = append(d.Notes, r.copyNote())
	}
	if r.err != nil {
		d.State, d.Error = snapshot.SourceFailing, human.Clean(r.err.Error())
	}
	return d
}

// WithoutPath drops the operation and path from an error of the file system.
func WithoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
