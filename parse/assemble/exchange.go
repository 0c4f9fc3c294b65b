package assemble

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/prose"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

// A Fragment is a line that tells of a call but is no complete record of it.
type Fragment struct {
	format.Mention
	Record    record.Record
	Status    call.Status // of Record
	Request   uint64      // the hash of Record's path and query, or 0
	Path      uint64      // the same without the query
	Line      int64
	LineHash  uint64
	Own       stamp.Stamp // the line's own time, if it has one
	Inherited stamp.Stamp // the time of the nearest earlier line that has one
}

func (f *Fragment) at() stamp.Stamp { return cmp.Or(f.Own, f.Inherited) }

// dropFields leaves a fragment nothing but its text.
func (f *Fragment) dropFields() {
	f.Record.Reset()
	f.Status, f.Request, f.Path = 0, 0, 0
}

// repeatsRequest says whether the fragment can be about a request, given by its two hashes.
func (f *Fragment) repeatsRequest(request, path uint64) bool {
	mayCutQuery := record.IsFailure(f.Status) && !f.Record.Has(record.Duration)
	return f.Request == 0 || f.Request == request || mayCutQuery && sameButForQuery(f.Request, f.Path, request, path)
}

// sameButForQuery says whether two requests have one path, and one of them no query. Spring and axios leave it out of
// their exceptions, and many applications out of their own lines.
func sameButForQuery(requestA, pathA, requestB, pathB uint64) bool {
	return pathA == pathB && (requestA == pathA || requestB == pathB)
}

// A Call is a call that one line gave completely, with what else that line shows.
type Call struct {
	*call.Call
	Origin
}

// An Origin is what the line behind a call shows beyond the call's fields.
type Origin struct {
	Statement uint32 // see format.Mention
	sequel    prose.Sequel

	// Only failures have these.
	directness      directness
	job, host, path uint64
}

// OriginOf takes a line, and for a failure the hash of its path without the query.
func OriginOf(r *record.Record, m *format.Mention, failedPath uint64) Origin {
	o := Origin{Statement: m.Statement, sequel: m.Sequel}
	if failedPath != 0 {
		o.directness, o.path = directnessOf(r, m), failedPath
		o.job, o.host = jobOf(r), hostOf(r)
	}
	return o
}

// A Response is what the fragments of one call add up to.
type Response struct {
	Record         record.Record
	Mention        format.Mention // the first that gave its status
	Line           int64          // of that mention
	LineHash       uint64
	Own, Inherited stamp.Stamp // as in Fragment
	Arrived        time.Time
}

// An exchange is a request or a response, as far as its lines have told it.
type exchange struct {
	Response
	loggedBy      statements
	status        call.Status
	request, path uint64 // as in Fragment
	attempt       uint32 // the tag on its lines, or 0

	lastHeader stamp.Stamp
	lastLine   int64

	answered   bool // it has a status
	touched    bool // a line has added to it since FlushIdle
	done       bool // it was emitted or discarded
	hasTitle   bool // its lines have had that of an HTML page
	quotesBody bool // its last line is prose that ends in a colon, so the next may be the body
}

func (x *exchange) at() stamp.Stamp { return cmp.Or(x.Own, x.Inherited) }

// near says whether a mention at a time can still be of this exchange.
func (x *exchange) near(at stamp.Stamp) bool {
	return near(at, x.at()) || x.lastHeader.At != 0 && near(at, x.lastHeader)
}

// hasBody says whether headers and a body may follow the response's status.
func (x *exchange) hasBody() bool { return x.Mention.Role == format.StatusLine }

func (x *exchange) absorb(f *Fragment) {
	x.lastLine, x.touched = f.Line, true
	x.quotesBody = f.Role.IsProse() && strings.HasSuffix(f.Text, ":")
	x.hasTitle = x.hasTitle || f.Status != 200 && hasTitle(f.Text)
	if f.Statement != 0 {
		x.loggedBy.add(f.Statement)
	}
	if x.answered && (f.Kind == format.Details || f.Role == format.StatusLine) {
		x.lastHeader = f.Own
	}
	if x.done {
		return
	}
	if f.Kind == format.Response || f.Kind == format.Body || f.Role.IsProse() {
		f.Record.Drop(record.Message)
		f.Record.Drop(record.Error)
		f.Record.Offer(record.Message, f.Text)
	}
	if x.status == record.Unnumbered && f.Kind == format.Response && f.Status >= 400 {
		x.status = f.Status
		x.Record.Drop(record.Status)
	}
	x.Mention.Refused = x.Mention.Refused || f.Refused
	x.Record.Absorb(&f.Record)
	if x.request == 0 {
		x.request, x.path = f.Request, f.Path
	}
}

// sameStatus says whether two statuses can be of one response. A refusal may be told once with its status and once without.
func sameStatus(a, b call.Status) bool {
	return a == b || (a == record.Unnumbered || b == record.Unnumbered) && record.MayRefuse(a) && record.MayRefuse(b)
}

// agree says whether two records name no different caller or request.
func agree(a, b *record.Record) bool {
	for _, f := range [...]record.Field{record.RequestID, record.Key, record.Job, record.Container, record.Method} {
		if a.Has(f) && b.Has(f) && !strings.EqualFold(a.Get(f), b.Get(f)) {
			return false
		}
	}
	return noneOrSame(hostOf(a), hostOf(b))
}

// hostOf stands for the host in a record's URL, whatever its port, or is 0.
func hostOf(r *record.Record) uint64 {
	_, host, _ := strings.Cut(r.Get(record.URL), "://")
	if end := strings.IndexByte(host, '/'); end >= 0 {
		host = host[:end]
	}
	if !isBareHost(host) {
		host, _, _ = strings.Cut(host, "?")
		host, _, _ = strings.Cut(host[strings.LastIndexByte(host, '@')+1:], ":")
		host = strings.ToLower(host)
	}
	if host == "" {
		return 0
	}
	return xxhash.Sum64String(host)
}

// isBareHost says whether a text has only small letters, digits, points and dashes, as most hosts have.
func isBareHost(s string) bool {
	for _, b := range []byte(s) {
		if b-'a' >= 26 && b-'0' > 9 && b != '.' && b != '-' {
			return false
		}
	}
	return true
}

// statements lists the log statements that have mentioned one response.
type statements [8]uint32

// has is true of any statement once the list is full, so that the response takes no more mentions.
func (v *statements) has(statement uint32) bool {
	return slices.Contains(v[:], statement) || v[len(v)-1] != 0
}

func (v *statements) add(statement uint32) {
	if i := slices.Index(v[:], 0); i >= 0 {
		v[i] = statement
	}
}
