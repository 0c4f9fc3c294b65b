package engine

import (
	"cmp"
	"slices"

	"ratetop/model/call"
	"ratetop/model/retry"
	"ratetop/model/tally"
)

// An arrivedKey is what is known of a key as its calls arrive.
type arrivedKey struct {
	jobs     []*arrivedJob
	last     call.Instant // of its latest call or scrape
	counted  bool         // it has one within Since and Until
	recount  bool         // its rows have changed since view was made
	overflow bool         // it gathers the keys past the cap, and its calls get no turn
	stale    bool         // its scrape fails
	ordered  Key

	scrape        string       // the metrics source that last named it
	credentials   []string     // nil unless there are several
	refusingSince call.Instant // the start of a run of the status that a limit RefusesWith
	view          *keyView     // as the latest snapshot had it
}

// An arrivedJob is the counts of one job on one key.
type arrivedJob struct {
	key        *arrivedKey
	total      *jobTotal
	rows       []*row             // in the order of first sight
	byEndpoint map[*endpoint]*row // nil while there are few
	sum        *tally.Counter     // of many rows under a live view; otherwise nil
	counted    bool               // it has a call within Since and Until
	inTotals   bool               // see addToTotals
	ordered    Job
}

// fewRows is as many as are searched one by one.
const fewRows = 8

// A jobTotal is one job over all its keys.
type jobTotal struct {
	name     string
	counters [2]tally.Counter // by Origin
	keys     [2]int           // that have counted calls of it

	// In time order.
	sender   retry.Sender
	accepted bool // some call was
}

// An endpoint is a method and a path, over all keys.
type endpoint struct {
	call.Endpoint
	origin call.Origin
	total  tally.Counter
}

// A row is one job's use of one endpoint on one key.
type row struct {
	endpoint *endpoint
	job      *arrivedJob
	counter  tally.Counter
	shownAt  uint16 // its place from 1 among the endpoints of the key's view, or 0 once it has changed
	ordered  orderedRow
}

// An orderedRow is a row as of the latest call in time order.
type orderedRow struct {
	denied      int32 // 401s and true 403s in a row
	hasReadings bool
	retry       retry.Row
}

// A caller is whoever made a call, as its line names them.
type caller struct {
	job        *arrivedJob
	profile    *call.Provider
	zones      *call.Zones
	counter    CallCounter // may be nil
	env        string
	jobGuessed bool
}

func (k *arrivedKey) job(name string) *arrivedJob {
	for _, j := range k.jobs {
		if j.ordered.Name == name {
			return j
		}
	}
	return nil
}

// row returns nil if the job has not called the endpoint.
func (j *arrivedJob) row(p *endpoint) *row {
	if j.byEndpoint != nil {
		return j.byEndpoint[p]
	}
	for _, r := range j.rows {
		if r.endpoint == p {
			return r
		}
	}
	return nil
}

func (j *arrivedJob) addRow(next *row) {
	j.rows = append(j.rows, next)
	if len(j.rows) <= fewRows {
		return
	}
	if j.byEndpoint == nil {
		j.byEndpoint = map[*endpoint]*row{}
	}
	for _, r := range j.rows[len(j.byEndpoint):] {
		j.byEndpoint[r.endpoint] = r
	}
}

// change makes a change to the row's counter, and to each sum that has it.
func (r *row) change(apply func(*tally.Counter)) {
	j, origin := r.job, r.endpoint.origin
	r.shownAt, j.key.counted, j.key.recount = 0, true, true
	if !j.counted {
		j.counted = true
		j.total.keys[origin]++
	}
	apply(&r.counter)
	if j.inTotals {
		apply(&r.endpoint.total)
		apply(&j.total.counters[origin])
	}
	if j.sum != nil {
		apply(j.sum)
	}
}

func (r *row) add(c *call.Call) { r.change(func(to *tally.Counter) { to.Add(c) }) }

// Count implements retry.Ledger.
func (r *row) Count(o retry.Outcome, n int64) {
	r.change(func(to *tally.Counter) { to.AddOutcome(o, n) })
}

// ShowsAccepted implements retry.Ledger.
func (r *row) ShowsAccepted() bool { return r.job.total.accepted }

// LongBlock implements retry.Ledger.
func (r *row) LongBlock() bool {
	k := &r.job.key.ordered
	l := cmp.Or(k.Limit(k.LatestCause()), k.Suspect())
	return l != nil && !l.Short() && k.outcomes.acceptedSince == 0
}

// addToTotals adds the rows to their endpoints and to their jobs over all keys, which count each call from then on. A
// report needs those sums only once.
func (r *registry) addToTotals() {
	if r.totalled || len(r.keyList) == 0 {
		return
	}
	r.totalled = true
	for _, k := range r.keyList {
		for _, j := range k.jobs {
			j.inTotals = true
			for _, row := range j.rows {
				row.endpoint.total.Merge(&row.counter)
				j.total.counters[row.endpoint.origin].Merge(&row.counter)
			}
		}
	}
}

// maxCredentials caps the credentials that a key lists. It counts the calls of the others too.
const maxCredentials = 20

// noteCredential lists the name that a call came under, unless that is the key's own.
func (k *arrivedKey) noteCredential(name string) {
	if name == k.ordered.Name {
		return
	}
	if k.credentials == nil {
		k.credentials = []string{k.ordered.Name}
	}
	if len(k.credentials) < maxCredentials && !slices.Contains(k.credentials, name) {
		k.credentials = append(k.credentials, name)
	}
}

// classed returns the call as a throttle if it has the 503 or 403 that one of the key's limits refuses with. A run of
// them that lasts longer than the limit could stay full is left as it is: that is an outage, or a credential gone bad.
func (k *arrivedKey) classed(c *call.Call) *call.Call {
	since := cmp.Or(k.refusingSince, c.Time)
	k.refusingSince = 0
	for _, l := range k.ordered.Limits {
		if l.RefusesWith == 0 || l.RefusesWith != c.Status || c.Gate.LetThrough() {
			continue
		}
		k.refusingSince = since
		if c.Time.Sub(since) <= l.StaysFull() {
			refusal := *c
			refusal.Class = call.Throttled
			return &refusal
		}
	}
	return c
}
