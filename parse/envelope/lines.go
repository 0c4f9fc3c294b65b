package envelope

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	"ratetop/parse/record"
)

// maxLent is the length of the longest time or job that an envelope lends to its records.
const maxLent = 200

// archivePages is where a HAR lists its pages. They are left out, so that a line's number is that of its entry.
var archivePages = []string{"log", "pages"}

// Lines streams a document as a log with one record a line. Memory stays bounded, since long strings are cut short,
// and a broken record spoils only its own line.
func Lines(r io.Reader) io.Reader {
	return &reader{scanner: scanner{in: bufio.NewReaderSize(r, 4*Lookahead)}, open: []level{{isList: true}}}
}

type reader struct {
	scanner
	open []level // outermost first; the first is the file, which is a list of documents
	out  bytes.Buffer
	err  error
}

// A level is an object or a list around the records.
type level struct {
	isList                 bool
	ofRecords, ofEnvelopes bool     // what the items of a list have turned out to be
	path                   []string // of an object, from the nearest list
	isLabels               bool     // an object in which no list has been met
	loan
}

// A loan is what the outer layers say of the records in them. The values are JSON.
type loan struct {
	time, job string
	jobRank   int
	columns   []string
}

func (r *reader) Read(p []byte) (int, error) {
	for r.out.Len() < len(p) && r.err == nil {
		r.err = r.step()
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

// step takes the next mark, member or item of the innermost level.
func (r *reader) step() error {
	b, err := r.next()
	if err != nil {
		return err
	}
	at := &r.open[len(r.open)-1]
	switch {
	case b == ']' || b == '}':
		r.leave()
	case b == ',':
		r.discard(1)
	case at.isList:
		return r.item(at, b)
	default:
		return r.member(at)
	}
	return nil
}

func (r *reader) enter(bracket byte, path []string) {
	r.discard(1)
	outer := &r.open[len(r.open)-1]
	outer.isLabels = false
	r.open = append(r.open, level{isList: bracket == '[', path: path, isLabels: path != nil, loan: outer.loan})
}

// leave ends a level. What an object of labels has said holds for the lists beside it.
func (r *reader) leave() {
	r.discard(1)
	last := len(r.open) - 1
	if r.open[last].isLabels {
		r.open[last-1].loan = r.open[last].loan
	}
	r.open = r.open[:max(last, 1)]
}

func (r *reader) member(at *level) error {
	quoted, err := r.value()
	if err != nil {
		return err
	}
	name := string(bytes.Trim(quoted, `"`))
	b, err := r.next()
	if b != ':' {
		return err
	}
	r.discard(1)
	if b, err = r.next(); err != nil {
		return err
	}
	path := append(slices.Clip(at.path), name)
	isHeader := b == '[' && (name == "columns" || name == "fields")
	isPages := slices.Equal(path, archivePages)
	if !isHeader && !isPages && len(r.open) <= maxDepth && (b == '{' || b == '[') {
		if b == '[' {
			path = nil
		}
		r.enter(b, path)
		return nil
	}
	value, err := r.value()
	if isHeader {
		at.columns = columnNames(value)
	} else if b != '{' && b != '[' && len(value) <= maxLent {
		at.note(path, string(value))
	}
	return err
}

func (l *loan) note(path []string, value string) {
	role := knownNames.Resolve(path)
	if role.Field != record.Time {
		role = knownNames.Resolve(path[len(path)-1:]) // labels can stand under any name
	} else if len(path) == 1 {
		l.time = value
	}
	rank := int(role.Rank)
	if role.Field == record.Job {
		rank *= 2 // before any container
	}
	if (role.Field == record.Job || role.Field == record.Container) && rank >= l.jobRank {
		l.job, l.jobRank = value, rank
	}
}

func (r *reader) item(at *level, b byte) error {
	isFile := len(r.open) == 1
	if isFile && b != '{' && !listStart.Match(r.ahead()) {
		return r.copyLine()
	}
	isNested := b == '{' || b == '['
	if isNested && len(r.open) <= maxDepth && r.isEnvelope(at, b, isFile) {
		r.enter(b, nil)
		return nil
	}
	value, err := r.value()
	if isNested {
		r.write(value, &at.loan, err == nil)
	}
	if isNested && err != nil { // it is cut short, and a longer copy of the file will go on from here
		r.out.Truncate(len(bytes.TrimSuffix(r.out.Bytes(), []byte("\n"))))
	}
	return err
}

// isEnvelope judges the item that comes next. The first that is clearly one or the other settles it for its list.
func (r *reader) isEnvelope(list *level, bracket byte, isFile bool) bool {
	if list.ofRecords || list.ofEnvelopes || isFile && bracket == '[' {
		return !list.ofRecords
	}
	c, length := examine(r.ahead())
	if isFile {
		return c.holdsRecords() || c.saysNothing() && (c.listed >= objects || length == cutShort)
	}
	list.ofEnvelopes = c.holdsRecords()
	list.ofRecords = !list.ofEnvelopes && c.likeness() >= timed
	isEmptyReply := c.hasEmptyList && c.status && !c.time && !c.url && !c.message // the status is the search's
	return list.ofEnvelopes || isEmptyReply
}

// copyLine passes on text that stands between documents.
func (r *reader) copyLine() error {
	line, err := r.in.ReadSlice('\n')
	r.out.Write(line)
	if err == bufio.ErrBufferFull { //nolint:errorlint // bufio wraps nothing
		return nil
	}
	return err
}

// write makes a line of a record. What is lent goes under names that rank below the record's own. A record that
// is not whole gets no line break, so that the text of half a document is the start of the whole one's.
func (r *reader) write(value []byte, l *loan, whole bool) {
	line := append(r.out.AvailableBuffer(), '{')
	if l.time != "" {
		line = append(append(append(line, `"envelope_time":`...), l.time...), ',')
	}
	if l.job != "" {
		line = append(append(append(line, `"envelope_job":`...), l.job...), ',')
	}
	switch {
	case value[0] == '[' && !whole:
	case value[0] == '[':
		line = append(bytes.TrimSuffix(appendRow(line, value, l.columns), []byte(",")), '}')
	case string(value) == "{}":
		return
	default:
		line = append(line, value[1:]...)
	}
	if bytes.IndexByte(line, '\n') >= 0 { // within a broken string
		line = bytes.ReplaceAll(line, []byte("\n"), nil)
	}
	if whole {
		line = append(line, '\n')
	}
	r.out.Write(line)
}
