package engine

import (
	"slices"
	"strings"

	"ratetop/model/call"
	"ratetop/model/sketch"
)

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
	*room = [4]*counter{&row.counter, &row.Endpoint.counter, row.Job.overall(call.FromLog)}
	switch {
	case row.Job.alone:
		return room[:1]
	case row.Job.many == nil || row.Job.many.sum == nil:
		return room[:3]
	}
	room[3] = row.Job.many.sum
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
func (e *Engine) sumRows() {
	if e.summed || len(e.keyList) == 0 {
		return
	}
	e.summed = true
	for k := range readingAhead(e.prefetchViews, e.keyList, itself) {
		for _, j := range k.Jobs {
			for _, row := range j.rows() {
				if j.alone {
					row.Endpoint.merge(&row.counter)
					j.overKeys.counters[call.FromLog].merge(&row.counter)
				}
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
