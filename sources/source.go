package sources

import (
	"io"
	"path/filepath"
	"slices"
	"time"

	"ratetop/internal/human"
	"ratetop/model"
	"ratetop/parse"
	"ratetop/sources/internal/remote"
)

// A source is one row of the Sources view. Apart from its first three fields, only the session's loop touches it.
type source struct {
	name, job string
	kind      model.SourceKind

	assembler *parse.Assembler
	state     model.SourceState
	err       error
	updated   time.Time
	health    remote.Health
	twins     int64 // calls that another source had too
	broken    []model.Problem
	notes     []string
	warning   string
}

// maxNotes caps the notes that a source gathers as it goes. The latest are kept.
const maxNotes = 5

func (src *source) note(text string) {
	src.notes = append(src.notes[max(len(src.notes)+1-maxNotes, 0):], text)
}

func (src *source) describe() model.Source {
	d := model.Source{Name: src.name, Kind: src.kind, State: src.state, Updated: src.updated}
	if src.assembler != nil {
		src.assembler.Describe(&d)
	}
	if h := &src.health; d.Lines == 0 {
		d.Lines, d.Malformed, d.Problems = h.Lines, h.Malformed, h.Problems
		if len(h.Families) > 0 {
			d.Formats, d.Fields = h.Families, nil
		}
	}
	for _, p := range src.broken {
		p.Line = d.Lines + 1
		d.Problems, d.Malformed = append(d.Problems, p), d.Malformed+1
	}
	d.Notes = slices.Concat(d.Notes, src.health.Notes, src.notes)
	if src.warning != "" {
		d.Warnings = append(d.Warnings, src.warning)
	}
	if src.twins > 0 {
		d.Calls, d.Ignored = d.Calls-src.twins, d.Ignored+src.twins
		d.Notes = append(d.Notes, human.Count(src.twins, "call")+" logged twice, and counted once")
	}
	if src.err != nil {
		d.State, d.Error = model.SourceFailing, human.Clean(src.err.Error())
	}
	return d
}

// A stream is text on its way to being cut into blocks.
type stream struct {
	source   *source
	raw      *switchable
	text     io.Reader
	splitter *parse.Splitter
	segment  *segment // nil when it cannot be read again
}

func (s *Session) newSplitter(src *source, written time.Time) *parse.Splitter {
	return s.parser.NewSplitter(parse.Source{Name: src.name, Job: src.job, File: filepath.Base(src.name), Written: written})
}
