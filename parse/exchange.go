package parse

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

const (
	// maxDistance is how many lines can lie between two mentions of one exchange.
	maxDistance = 1000
	// maxBodyLines is how far a line of a body can be from the rest of its response, and maxMessageLines how far an
	// error's message can run on.
	maxBodyLines, maxMessageLines = 50, 8
	// maxOpen caps the responses, and apart from them the requests, that later lines can still add to.
	maxOpen = 64
	// A repeat follows its response within repeatWithin; a response follows its request within answerWithin.
	repeatWithin, answerWithin = 500 * time.Millisecond, 2 * time.Minute
)

// An exchange is a request or a response, as far as its lines have told it.
type exchange struct {
	lineHash uint64
	rec      record.Record
	mention  format.Mention // the first that gave its status
	loggedBy statements
	status   call.Status
	request  uint64
	attempt  uint32 // its lines' tag, or 0

	own, inherited stamp.Stamp
	latest         stamp.Stamp // of its latest header
	arrived        time.Time
	line, lastLine int64

	answered, touched, sent bool
}

func (x *exchange) at() stamp.Stamp { return cmp.Or(x.own, x.inherited) }

// near says whether a mention at a time can still be of this exchange.
func (x *exchange) near(at stamp.Stamp) bool {
	return near(at, x.at()) || x.latest.At != 0 && near(at, x.latest)
}

// exchanges is the part of an Assembler that joins fragments.
type exchanges struct {
	open    []*exchange // responses, oldest first
	asked   []*exchange // requests with no response yet
	current *exchange   // what the next header belongs to
	dump    dump
	unsent  int
	spare   *exchange // one that nothing holds any more, or nil
}

func (a *Assembler) mention(f *fragment) {
	a.retire(f.line)
	if f.inherited.At == 0 {
		f.inherited, f.heading = a.inherited, a.heading
	}
	if f.Exception && f.own.At == 0 { // each logger that prints a stack trace prints the same head
		f.Statement ^= f.heading &^ 1
	}
	if a.mentionAttempt(f) {
		return
	}
	x := a.current
	if x != nil && f.line-x.lastLine > maxDistance/2 {
		x = nil
	}
	switch f.Kind {
	case format.Response:
		x = a.respond(f, x)
	case format.Request:
		if x == nil || x.answered || x.loggedBy.has(f.Statement) || x.request != 0 && x.request != requestOf(&f.rec) {
			x = a.ask(f)
		}
	case format.Details:
		if f.Weak && (x == nil || f.line-x.lastLine > maxBodyLines || x.answered && !belongsToResponse(f, x)) {
			return // words that explain no response
		}
		if f.TooLarge && x.status == format.Unnumbered && !x.sent && f.line == x.line+1 {
			x.sent = true // gRPC's code was no refusal after all
			a.unsent--
		}
		if x != nil && x.mention.Block && f.Nested && len(f.rec.Headers) == 0 && !f.rec.Has(record.Date) && !f.rec.Has(record.RequestID) {
			return // a line of its body
		}
		if x == nil || x.answered && !belongsToResponse(f, x) {
			x = a.ask(f)
		}
	case format.Body:
		if x == nil || !x.mention.Block || f.line-x.lastLine > maxBodyLines {
			return
		}
		f.rec.Reset()
	case format.Boundary:
		if x != nil && (x.answered || !f.Block) {
			a.current = nil
		}
		return
	case format.Malformed:
	}
	a.current = x
	if x != nil {
		x.absorb(f)
	}
}

// belongsToResponse tells a response's own details from the first of the next exchange.
func belongsToResponse(f *fragment, x *exchange) bool {
	if f.Nested {
		return true
	}
	r := &f.rec
	if r.Has(record.Credential) || r.Has(record.Host) || r.Has(record.Agent) || r.Has(record.Idempotency) {
		return false
	}
	return f.own.At == 0 || x.near(f.own)
}

func (x *exchange) absorb(f *fragment) {
	x.lastLine, x.touched = f.line, true
	if f.Statement != 0 {
		x.loggedBy.add(f.Statement)
	}
	if x.answered && (f.Kind == format.Details || f.Block) {
		x.latest = f.own
	}
	if x.sent {
		return
	}
	if f.Kind == format.Response || f.Kind == format.Body || f.Weak {
		f.rec.Drop(record.Message)
		f.rec.Drop(record.Error)
		f.rec.Offer(record.Message, f.Text)
	}
	if status := statusOf(&f.rec); x.status == format.Unnumbered && f.Kind == format.Response && status >= 400 {
		x.status = status
		x.rec.Drop(record.Status)
	}
	x.mention.Refused = x.mention.Refused || f.Refused
	x.rec.Absorb(&f.rec)
	x.request = cmp.Or(x.request, requestOf(&f.rec))
}

func requestOf(r *record.Record) uint64 {
	t := targetOf(r)
	return t.hash()
}

func (a *Assembler) ask(f *fragment) *exchange {
	if len(a.asked) == maxOpen {
		a.asked = slices.Delete(a.asked, 0, 1)
	}
	x := &exchange{own: f.own, inherited: f.inherited, line: f.line, lineHash: f.lineHash}
	a.asked = append(a.asked, x)
	return x
}

// respond returns the exchange that a status belongs to: one that it repeats, the request that it answers, or a new
// one. It returns nil for a repeat of a call that is already out.
func (a *Assembler) respond(f *fragment, current *exchange) *exchange {
	status, request := statusOf(&f.rec), requestOf(&f.rec)
	if current != nil && current.answered && (f.Nested || f.OnlyRepeats || current.continuedBy(f, status)) {
		if sameStatus(current.status, status) || status == format.Unnumbered && (current.mention.Refused || current.mention.Block) {
			f.Statement = 0
			return current
		}
		if current.mention.Block {
			f.rec.Reset() // a number in its body
			return current
		}
	}
	// A request that has begun since is what a client's own trace speaks of next.
	asking := current != nil && !current.answered && current.request != 0 && !f.Weak && !f.OnlyRepeats && request == 0
	if !asking && !f.Nested {
		if x := a.repeated(f, status, request); x != nil {
			return x
		}
		if a.whole.repeatedBy(f, status, request) {
			return nil
		}
	}
	failed := f.failure()
	if f.OnlyRepeats || a.failures.quotedBy(&failed) {
		return nil
	}
	x := a.answered(f, request)
	a.answer(x, f)
	return x
}

// answer makes a response of an exchange.
func (a *Assembler) answer(x *exchange, f *fragment) {
	x.status, x.answered = statusOf(&f.rec), true
	x.line, x.arrived = f.line, a.arrived
	x.lineHash = f.lineHash
	x.loggedBy = statements{}
	x.inherited = cmp.Or(f.inherited, x.at())
	if f.Nested {
		x.inherited = cmp.Or(x.own, x.inherited)
	}
	x.own, x.mention = f.own, f.Mention
	x.mention.Text, x.mention.Whole = strings.Clone(f.Text), false
	x.rec.Drop(record.Duration)
	if len(a.open) == maxOpen {
		a.closeOldest()
	}
	a.open = append(a.open, x)
	a.unsent++
	failed := f.failure()
	failed.request = cmp.Or(failed.request, x.request)
	a.failures.add(&failed)
}

// answered takes the latest request that fits a response off the list, or makes an empty one.
func (a *Assembler) answered(f *fragment, request uint64) *exchange {
	at := cmp.Or(f.own, f.inherited)
	for i, x := range slices.Backward(a.asked) {
		fits := request == 0 || x.request == request
		if x.request == 0 { // loose details count only for what comes right after them
			fits = x == a.current && f.line-x.lastLine <= maxBodyLines && near(at, x.at())
		} else if id := record.RequestID; f.Weak && x != a.current && request == 0 && (!f.rec.Has(id) || !x.rec.Has(id)) {
			fits = false
		}
		if fits && x.attempt == 0 && agree(&f.rec, &x.rec) && (at.At == 0 || x.at().At == 0 || at.At.Sub(x.at().At) <= answerWithin) {
			a.asked = slices.Delete(a.asked, i, i+1)
			return x
		}
	}
	x := a.spare
	if x == nil {
		return new(exchange)
	}
	a.spare, *x = nil, exchange{}
	return x
}

// retire sends the responses that are too far behind for any line to add to.
func (a *Assembler) retire(line int64) {
	for len(a.open) > 0 && (line-a.open[0].lastLine > maxDistance || line < a.open[0].line) {
		a.closeOldest()
	}
}

func (a *Assembler) closeOldest() {
	x := a.open[0]
	a.send(x)
	a.open[0], a.open = nil, a.open[1:]
	if x != a.current {
		a.spare = x
	}
}

// send makes a call of a response. Without a time of its own, it takes its Date header's, the previous line's, or its
// arrival's.
func (a *Assembler) send(x *exchange) {
	if x.sent {
		return
	}
	x.sent = true
	a.unsent--
	if a.builder == nil {
		b := a.parser.newBuilder()
		a.builder = &b
	}
	b := a.builder
	b.begin(a.origin, &a.total)
	at, atStart := x.own, false
	if x.mention.Nested || x.rec.Has(record.Start) {
		if dumped, start := b.timeOf(&x.rec); dumped.At != 0 && (at.At == 0 || start) {
			at, atStart = dumped, start
		}
	}
	fromDate := false
	if date := b.utc.Parse(x.rec.Get(record.Date)); (at.At == 0 || at.Dateless) && date.At != 0 {
		at, fromDate = date, true
	}
	if at.At == 0 {
		at = cmp.Or(x.inherited, stamp.Stamp{At: call.InstantOf(x.arrived)})
		at.Coarse = true // near enough for a window, not for the gap between two calls
	}
	c := call.Call{Line: x.line, LineHash: x.lineHash}
	var note callNote
	b.build(&c, &note, new(request), &x.rec, &x.mention, at, atStart)
	if fromDate {
		c.Date = 0
	}
	a.put(&c, &note)
}
