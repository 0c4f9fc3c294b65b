package history

import (
	"slices"

	"ratetop/model/call"
	"ratetop/parse"
	"ratetop/sources/pipeline"
)

const (
	// An index has a mark every markEvery bytes at first, and is thinned when it reaches maxMarks.
	markEvery, maxMarks = 1 << 20, 1024
	// maxIndexes is how many files can be gone back to. The earliest are evicted.
	maxIndexes = 8192
)

// An Index leads from a time to a place in one file. Its History's lock guards it.
type Index struct {
	history *History
	source  string
	reopen  Reopen
	marks   []mark
	spacing int64        // bytes between marks
	end     int64        // the offset after the last block
	latest  call.Instant // the time of the file's latest call
	lost    bool
}

// Reopen opens a file again at the start of a line. The log is nil if the file is gone.
type Reopen func(offset, line int64) (log *pipeline.Log, release func())

// A mark is the start of a block, and the latest time of all that comes before it.
type mark struct {
	offset, line int64
	after        call.Instant
}

// NewIndex returns an empty index for a file of the named source.
func (h *History) NewIndex(source string, reopen Reopen) *Index {
	return &Index{history: h, source: source, reopen: reopen, spacing: markEvery}
}

// NoteBlock records a parsed block's place.
func (x *Index) NoteBlock(b *parse.Block) {
	h := x.history
	if !h.Keep {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(x.marks) == 0 {
		h.indexes = append(h.indexes[max(len(h.indexes)+1-maxIndexes, 0):], x)
	}
	if len(x.marks) == 0 || b.Offset-x.marks[len(x.marks)-1].offset >= x.spacing {
		x.marks = append(x.marks, mark{b.Offset, b.Line, x.latest})
	}
	if len(x.marks) == maxMarks {
		for i := range maxMarks / 2 {
			x.marks[i] = x.marks[2*i]
		}
		x.marks = x.marks[:maxMarks/2]
		x.spacing *= 2
	}
	x.end = b.Offset + int64(b.Len())
	first, last := b.Span()
	x.latest = max(x.latest, min(first, last)) // one absurd time is not to spoil the index
}

// NoteCalls records the calls that came of the latest block.
func (x *Index) NoteCalls(calls []call.Call) {
	x.history.mu.Lock()
	defer x.history.mu.Unlock()
	if len(calls) > 0 {
		x.latest = max(x.latest, calls[len(calls)-1].Time)
	}
}

// Move records that another file now holds what was indexed.
func (x *Index) Move(reopen Reopen) {
	x.history.mu.Lock()
	defer x.history.mu.Unlock()
	x.reopen = reopen
}

// Lose records that the file no longer holds what was indexed.
func (x *Index) Lose() {
	x.history.mu.Lock()
	defer x.history.mu.Unlock()
	x.lost = true
}

// A filePart is text to read again.
type filePart struct {
	reopen Reopen
	from   mark
	end    int64
}

func (x *Index) partFrom(t call.Instant) filePart {
	i := slices.IndexFunc(x.marks, func(m mark) bool { return m.after.Add(pipeline.Disorder) >= t })
	if i < 0 {
		i = len(x.marks)
	}
	return filePart{x.reopen, x.marks[max(i-1, 0)], x.end}
}
