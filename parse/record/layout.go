package record

import (
	"slices"
	"time"
	"unsafe"
)

// A Span is where a value is in its line.
type Span struct{ Start, End uint }

// A Layout is the values that lines of one shape have. The zero value has none.
type Layout struct {
	slots []slot // in the line's order

	// The same, parted into those that Set would as a rule only store, and the others.
	stored, others []slot
	ranks          [fields]uint8 // of the stored
	unit           time.Duration
	contested      bool // storing them would not do: two may be for one field
}

type slot struct {
	at    *Span
	role  *Role
	field Field
}

// Add takes the line's next value, which will be at the span.
func (l *Layout) Add(role *Role, at *Span) {
	s := slot{at, role, role.Field}
	l.slots = append(l.slots, s)
	switch role.Field {
	case None, Header, Secret, HeaderText, Credential, Code, Start, Tokens:
		l.others = append(l.others, s)
	default:
		l.contested = l.contested || l.ranks[role.Field] != 0 || role.Field == Day
		l.stored, l.ranks[role.Field] = append(l.stored, s), role.Rank
		if role.Field == Duration {
			l.unit = role.Unit
		}
	}
	l.contested = l.contested || role.Chosen
}

// SetAll is Set for each value in turn, but that it leaves HeadersLogged to the caller. The spans must lie within line,
// before its last byte.
func (r *Record) SetAll(l *Layout, line string) {
	slots := l.slots
	if !l.contested && r.ranks == [fields]uint8{} && r.store(l, line) {
		slots = l.others
	}
	for _, s := range slots {
		r.Set(s.role, line[s.at.Start:s.at.End])
	}
}

// store gives an empty record a layout's stored values. If Set would do more with one, it reports false and leaves the
// record empty.
func (r *Record) store(l *Layout, line string) bool {
	text, starts := unsafe.Pointer(unsafe.StringData(line)), &doubtfulStarts
	var doubt uint8
	for _, s := range l.stored {
		first := (*byte)(unsafe.Add(text, s.at.Start))
		doubt |= starts[*first]
		r.values[s.field] = unsafe.String(first, s.at.End-s.at.Start)
	}
	if doubt != 0 && slices.ContainsFunc(l.stored, func(s slot) bool { return absent(r.values[s.field]) }) ||
		l.ranks[Time] != 0 && len(r.values[Time]) < dateLength && isSpan(r.values[Time]) ||
		l.ranks[Duration] != 0 && (r.values[Duration][0]-'0' > 9 || len(r.values[Duration]) >= dateLength) {
		return false
	}
	if status := r.values[Status]; l.ranks[Status] != 0 && status != "200" {
		if _, ok := StatusOf(status); !ok {
			return false
		}
	}
	r.ranks = l.ranks
	if l.ranks[Duration] != 0 {
		r.Unit = l.unit
	}
	return true
}

// doubtfulStarts is 1 for the bytes at which an absent value may start. An empty one starts at its closing quote.
var doubtfulStarts = func() (starts [256]uint8) {
	for b := range starts {
		if mayBeAbsent[b] || b == '"' {
			starts[b] = 1
		}
	}
	return starts
}()
