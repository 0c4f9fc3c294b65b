package parse

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"ratetop/model/call"
	"ratetop/parse/assemble"
	"ratetop/parse/format"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
	"ratetop/parse/view"
)

// parsed is what a Worker makes of a block.
type parsed struct {
	calls       []call.Call  // those that one line gave completely
	notes       []placedNote // for the calls that need more than putting in order
	fragments   []fragment
	lastStamp   stamp.Stamp // the block's last, for lines of the next block that have none
	lastHeading uint32
	tally
}

// callNote is what the Assembler needs to know of a call beyond its fields.
type callNote struct {
	unitless float64 // a duration of unknown unit, or -1
	origin   assemble.Origin
	atStart  bool // the call's Time is its start until unitless is given a unit
	steady   bool // the call has a reading of a limit that refills steadily
	try      tryNumbering
	routing  routing
	doubt    stamp.Doubt
	wording  uint32 // of a row of an export that has a request id, or 0
}

type placedNote struct {
	callNote
	call int
}

// noteCall keeps a note, unless the call is a success that the Assembler has only to put in order.
func (p *parsed) noteCall(place int, n *callNote) {
	if c := &p.calls[place]; c.Status < 200 || c.Status >= 400 || c.Class == call.NoResponse ||
		n.unitless >= 0 || n.wording != 0 || n.origin.Statement != 0 || n.try != fromOne || n.steady || n.routing != notHAProxy || n.doubt != (stamp.Doubt{}) {
		p.notes = append(p.notes, placedNote{*n, place})
	}
}

// A fragment is an assemble.Fragment with its place in a block.
type fragment struct {
	assemble.Fragment
	after   int    // how many complete calls come before it
	heading uint32 // for the head of a stack trace, the statement of the line whose time it inherits
}

// A Worker parses blocks of any source. It keeps only caches between them. One goroutine uses it.
type Worker struct {
	builder
	others map[*Parser]*Worker // for sources that have options of their own
	block  *Block
	line   int64
	text   string // the block up to the current line

	searched  int // how much of text has been searched for a timestamp
	inherited stamp.Stamp
	heading   string // the line that inherited was read from
}

// NewWorker returns a worker.
func (p *Parser) NewWorker() *Worker {
	w := &Worker{builder: p.newBuilder(), others: map[*Parser]*Worker{}}
	w.scanner.Emit = w.take
	if p.opts.Survey {
		w.scanner.Emit = w.takeAndSurvey
	}
	w.scanner.Customize(p.custom)
	return w
}

// maxSpareCalls caps the room for calls that a block keeps from one use to the next.
const maxSpareCalls = 1 << 14

// Parse reads a block's lines, for the source's Assembler.
func (w *Worker) Parse(b *Block) {
	if p := b.origin.parser; p != w.parser {
		if w.others[p] == nil {
			w.others[p] = p.NewWorker()
		}
		w.others[p].Parse(b)
		return
	}
	clear(b.fragments)
	if cap(b.calls) > maxSpareCalls {
		b.calls = nil
	}
	clear(b.calls[:cap(b.calls)]) // at once, which is quicker than one by one
	b.parsed = parsed{calls: b.calls[:0], notes: b.notes[:0], fragments: b.fragments[:0]}
	w.block, w.line, w.searched, w.inherited = b, b.Line, 0, stamp.Stamp{}
	w.heading = ""
	w.begin(b.origin, &b.tally)
	if !b.Arrived.IsZero() {
		w.clock.Ref = b.Arrived
	}
	all := view.String(b.data)
	w.scanner.Restart(all)

	b.noteCapture()

	valid := utf8.Valid(b.data)
	for at := 0; at < len(all); {
		if at == 0 || at == b.headerEnd {
			w.scanner.Table = nil
			if at == b.headerEnd {
				w.scanner.Table = b.table
			}
		}
		line, lines := all[at:], int64(1)
		if w.scanner.Table.Quoted() {
			line, _ = nextRow(line)
			lines = max(int64(strings.Count(line, "\n")), 1)
		} else if n := strings.IndexByte(line, '\n'); n >= 0 {
			line = line[:n+1]
		}
		w.text = all[:at]
		switch text := trimLine(line); {
		case at == 0 && b.oversize, len(text) > maxLine:
			b.problem(w.line, "line longer than 1 MiB")
		case text != "" && (!valid || text[0] != '{' && w.scanner.Has(text, 0)) && isBinary(text, valid):
			b.problem(w.line, "binary data")
		default:
			b.notUTF8 = b.notUTF8 || !valid && !utf8.ValidString(text)
			w.scanner.Scan(text)
		}
		at, w.line = at+len(line), w.line+lines
	}
	b.lines = w.line - b.Line
	w.parser.noteMatches(w.scanner.TakeMatched())
	w.text = all
	b.lastStamp = w.previousStamp()
	b.lastHeading = format.LoggerStatement(w.heading)
}

// isBinary tells junk from text in another encoding by its control characters.
func isBinary(line string, valid bool) bool {
	if line[0] != '{' && strings.IndexByte(line, 0) >= 0 {
		return true
	}
	return !valid && !utf8.ValidString(line) && strings.ContainsFunc(line, func(r rune) bool { return r < '\t' || r > '\r' && r < 0x1b })
}

func (w *Worker) take(r *record.Record, m *format.Mention) {
	b := w.block
	if m.Kind == format.Malformed {
		b.problem(w.line, m.Problem)
		return
	}
	if r.Has(record.Event) {
		w.takeEvent(m.Text)
		return
	}
	at, atStart := w.timeOf(r)
	if m.Role != format.Complete || at.At == 0 || at.Dateless {
		w.takeFragment(r, m, at)
		return
	}
	n := len(b.calls)
	if n == cap(b.calls) {
		b.calls = slices.Grow(b.calls, 1)
	}
	b.calls = b.calls[:n+1]
	b.calls[n].Line = w.line
	var note callNote
	w.build(&b.calls[n], &note, r, m, at, atStart)
	if c := &b.calls[n]; c.ID != 0 && c.Cost == nil && (b.origin.exported || m.Format == "csv") {
		note.wording = wordingOf(m.Text)
	}
	b.noteCall(n, &note)
}

func (w *Worker) takeFragment(r *record.Record, m *format.Mention, at stamp.Stamp) {
	b := w.block
	b.selfThrottled = b.selfThrottled || containsFrom(m.Text, "due to client-side throttling", 13)
	n := len(b.fragments)
	b.fragments = slices.Grow(b.fragments, 1)[:n+1] // what lies past its length is empty
	f := &b.fragments[n]
	f.Mention, f.Line, f.after, f.Own = *m, w.line, len(b.calls), at
	f.Record.Copy(r)
	t := targetOf(r)
	f.Status = r.StatusCode()
	f.Request, f.Path = t.hash(), t.pathHash()
	if at.At == 0 {
		f.Inherited = w.previousStamp()
		if m.Role == format.Exception {
			f.heading = format.LoggerStatement(w.heading)
		}
	}
}

// previousStamp finds the timestamp of the nearest earlier line that has one. No line is searched twice.
func (w *Worker) previousStamp() stamp.Stamp {
	objects := 0 // in a row; JSON with Unix times has no timestamp to find
	for rest := w.text[w.searched:]; rest != "" && objects < 16; {
		start := strings.LastIndexByte(rest[:len(rest)-1], '\n') + 1
		objects = (objects + 1) * int(one(rest[start] == '{'))
		// An indented line is within a dump, and a GMT date is a header's: neither is the log's own time.
		if line := rest[start:]; line[0] > ' ' && !strings.Contains(line[:min(len(line), 100)], " GMT") {
			if found := w.clock.Find(line); found.At != 0 {
				w.inherited, w.heading = found, line
				break
			}
		}
		rest = rest[:start]
	}
	w.searched = len(w.text)
	return w.inherited
}

// timeOf returns the time that a line gives, and whether it is the call's start.
func (b *builder) timeOf(r *record.Record) (at stamp.Stamp, atStart bool) {
	clock := &b.clock
	if r.UTC {
		clock = &b.utc
	}
	if !r.Has(record.Day) && !r.Has(record.Start) { // nearly every line
		if at, ok := clock.Recall(r.Get(record.Time)); ok && (at.Zoned || !r.Has(record.OuterTime)) {
			return at, false
		}
	}
	switch text := r.Get(record.Time); {
	case r.Has(record.Day) && len(text) < 19:
		at = clock.Parse(strings.TrimSpace(r.Get(record.Day) + " " + text))
	case text != "":
		at = clock.Parse(text)
	}
	if r.Has(record.Start) && (at.At == 0 || at.Coarse && r.Has(record.Duration)) {
		if start := clock.Parse(r.Get(record.Start)); start.At != 0 && (at.At == 0 || !start.Coarse) {
			return start, true
		}
	}
	if at.At == 0 && r.Has(record.Prefix) && !strings.Contains(r.Get(record.Prefix), " GMT") {
		at = cmp.Or(clock.Find(r.Get(record.Prefix)), at)
	}
	// A wrapper's clock names its zone, so it is the safer of the two.
	if !at.Zoned && r.Has(record.OuterTime) {
		if outer := clock.Parse(r.Get(record.OuterTime)); outer.Zoned || at.At == 0 || at.Dateless {
			at = outer
		}
	}
	b.tally.ambiguousDate = b.tally.ambiguousDate || at.Ambiguous
	b.tally.unreadableTime = b.tally.unreadableTime || at.At == 0 && !at.Ambiguous && r.Has(record.Time) && r.Has(record.Status)
	return at, false
}
