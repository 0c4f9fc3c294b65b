package engine

import (
	"math/bits"
	"slices"
	"strings"

	"ratetop/model/internal/call"
	"ratetop/model/internal/sketch"
)

// A Job is one job's use of one key.
type Job struct {
	Key      *Key
	overKeys *jobOverKeys
	sum      *counter // of its rows, from the time that many are added up for a second snapshot; else nil
	Index    int32    // a small number that no other job of any key has
	failing  int32    // failures that await a retry
	lastEnd  call.Instant
	denied   int64 // 401s and true 403s in a row

	// What its callers say, unless they are mixed.
	env            string
	guessed, mixed bool

	counted bool // it has a call within Since and Until
	alone   bool // its calls are counted in its rows alone so far: see sumRows

	// Its rows by their endpoints, so that finding one does not wait for it to come from memory. See fewRows.
	fewEndpoints [fewRows]uint16
	few          [fewRows]*Row
	table        []rowSlot
	Rows         []*Row

	Name   string
	Number int    // its place among the key's jobs
	salt   uint64 // tells its requests from the same ones of other jobs
}

type rowSlot struct {
	endpoint *Endpoint
	row      *Row
}

// overall returns the job's counter over all its keys, for a call that counts.
func (j *Job) overall(origin call.Origin) *counter {
	if !j.counted {
		j.counted = true
		j.overKeys.keys[origin]++
	}
	return &j.overKeys.counters[origin]
}

// A Row is one job's use of one endpoint on one key: the only place where a call is counted, apart from its endpoint.
type Row struct {
	counter
	Key      *Key
	Job      *Job
	Endpoint *Endpoint

	overflow    bool // it stands in for rows past a cap
	hasReadings bool
	shownAt     uint16       // its place from 1 among the endpoints of the key's view, or 0 once it has changed
	denied      int32        // 401s and true 403s in a row
	failing     int32        // failures that await a retry
	failed      uint64       // a bit for each of their requests, so that most calls need not look for theirs
	wait        *Wait        // a list, with one for each model that was given any
	waitsUntil  call.Instant // the latest end that any of them has had
	rhythm      rhythm
}

func (row *Row) countsChanged() { row.shownAt, row.Key.Counted, row.Key.recount = 0, true, true }

// counters lists all that count a logged call of the row, its own first, for a change to them.
func (row *Row) counters(room *[4]*counter) []*counter {
	row.countsChanged()
	*room = [...]*counter{&row.counter, &row.Endpoint.counter, row.Job.overall(call.FromLog), row.Job.sum}
	switch {
	case row.Job.alone:
		return room[:1]
	case row.Job.sum == nil:
		return room[:3]
	}
	return room[:]
}

// add counts a logged call.
func (row *Row) add(c *call.Call) {
	timed := c.Duration >= 0 && c.Class != call.NoResponse
	plain := c.Status == 200 && c.Class == call.OK && c.Cost == nil && c.Wait < 0
	if timed {
		row.latency.List(sketch.BinOf(c.Duration))
		row.busy += c.Duration
	}
	if j := row.Job; plain && j.alone && j.counted { // nearly every call of a report
		row.ok++
		return
	}
	for i, to := range row.counters(new([4]*counter)) {
		if timed && i > 0 {
			to.latency.Count(sketch.BinOf(c.Duration))
			to.busy += c.Duration
		}
		if plain {
			to.ok++
		} else {
			to.addOutcome(c)
		}
	}
}

// sumRows adds the rows to their endpoints and to their jobs over all keys, which count each call from then on. A
// report needs those sums only once.
func (r *registry) sumRows() {
	if r.summed || len(r.keyList) == 0 {
		return
	}
	r.summed = true
	for _, k := range r.keyList {
		for _, j := range k.Jobs {
			for i := 0; j.alone && i < len(j.Rows); i++ {
				j.Rows[i].Endpoint.merge(&j.Rows[i].counter)
				j.overKeys.counters[call.FromLog].merge(&j.Rows[i].counter)
			}
			j.alone = false
		}
	}
}

// An Endpoint is a method and a path, over all keys.
type Endpoint struct {
	counter
	Name, Method      string
	Write             bool
	Item              bool // the path has an id in it
	fetch, fetchesOne bool
	origin            call.Origin
	number            int
	methodID          uint64
}

func newEndpoint(id endpointID, number int) *Endpoint {
	p := &Endpoint{Name: id.name, Method: call.MethodOf(id.name), Item: strings.Contains(id.name, "{"), origin: id.origin, number: number}
	for _, b := range []byte(p.Method) {
		p.methodID = p.methodID*31 + uint64(b)
	}
	p.Write = slices.Contains([]string{"POST", "PUT", "PATCH", "DELETE"}, p.Method)
	p.fetch = strings.HasPrefix(p.Name, "GET /")
	p.fetchesOne = p.fetch && strings.HasSuffix(p.Name, "}")
	return p
}

// Request is a hash of the call's method and URL, or 0 when the log has no path.
func (c *Facts) Request() uint64 {
	if c.Call.Request == 0 {
		return 0
	}
	return c.Call.Request ^ c.Row.Endpoint.methodID
}

// SmallFetch says whether the call fetches one item or a small page, which a batch could do with others.
func (c *Facts) SmallFetch() bool {
	p := c.Row.Endpoint
	return p.fetchesOne || p.fetch && c.Call.Traits.Has(call.SmallPage)
}

// fewRows is as many as are searched one by one. A job with more has a table, which is a map without the hashing:
// endpoints are numbered.
const fewRows = 4

func (j *Job) addRow(row *Row) {
	if j.Rows == nil {
		j.Rows = j.few[:0]
	}
	j.Rows = append(j.Rows, row)
	switch n := len(j.Rows); {
	case n <= fewRows:
		j.fewEndpoints[n-1] = uint16(row.Endpoint.number + 1)
	case 4*n <= 3*len(j.table):
		*j.slot(row.Endpoint) = rowSlot{row.Endpoint, row}
	default:
		j.table = make([]rowSlot, 1<<bits.Len(uint(n+n/3)))
		for _, row := range j.Rows {
			*j.slot(row.Endpoint) = rowSlot{row.Endpoint, row}
		}
	}
}

func (j *Job) slot(p *Endpoint) *rowSlot {
	for i := p.number; ; i++ {
		if s := &j.table[i&(len(j.table)-1)]; s.endpoint == p || s.endpoint == nil {
			return s
		}
	}
}

// row returns nil if the job has not called the endpoint.
func (j *Job) row(p *Endpoint) *Row {
	if j.table != nil {
		return j.slot(p).row
	}
	for i, number := range &j.fewEndpoints {
		if int(number) == p.number+1 {
			return j.few[i]
		}
	}
	return nil
}
