package engine

import (
	"math/bits"

	"ratetop/model/call"
)

// A Job is one job's use of one key.
type Job struct {
	Key      *Key
	overKeys *jobOverKeys
	Index    int32 // a small number that no other job of any key has
	failing  int32 // failures that await a retry
	lastEnd  call.Instant
	denied   int64 // 401s and true 403s in a row
	Number   int16 // its place among the key's jobs

	guessed bool // its name is only the source's
	varies  bool // its callers differ in that, or name an environment
	counted bool // it has a call within Since and Until
	alone   bool // its calls are counted in its rows alone so far: see sumRows

	// Its rows by their endpoints, so that finding one does not wait for it to come from memory.
	fewUsed      uint8
	fewEndpoints [fewRows]uint16 // their numbers, from 1
	many         *manyRows       // nil while few has them all
	few          [fewRows]*Row

	Name string
}

// fewRows is as many as are searched one by one.
const fewRows = 4

type manyRows struct {
	table []rowSlot // a map without the hashing: endpoints are numbered
	list  []*Row
	sum   *counter // of them, from the time that they are added up for a second snapshot; else nil
}

// salt tells the job's requests from the same ones of other jobs.
func (j *Job) salt() uint64 { return uint64(j.Index) * golden }

// rows lists them in the order of first sight.
func (j *Job) rows() []*Row {
	if j.many != nil {
		return j.many.list
	}
	return j.few[:j.fewUsed]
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

func (j *Job) addRow(row *Row) {
	if n := j.fewUsed; n < fewRows {
		j.few[n], j.fewEndpoints[n] = row, uint16(row.Endpoint.number+1)
		j.fewUsed++
		return
	}
	if j.many == nil {
		j.many = &manyRows{list: j.few[:]}
	}
	m := j.many
	m.list = append(m.list, row)
	unplaced := m.list[len(m.list)-1:]
	if n := len(m.list); 4*n > 3*len(m.table) {
		m.table, unplaced = make([]rowSlot, 1<<bits.Len(uint(n+n/3))), m.list
	}
	for _, row := range unplaced {
		*m.slot(row.Endpoint) = rowSlot{row.Endpoint, row}
	}
}

func (m *manyRows) slot(p *Endpoint) *rowSlot {
	for i := p.number; ; i++ {
		if s := &m.table[i&(len(m.table)-1)]; s.endpoint == p || s.endpoint == nil {
			return s
		}
	}
}

// row returns nil if the job has not called the endpoint.
func (j *Job) row(p *Endpoint) *Row {
	if j.many != nil {
		return j.many.slot(p).row
	}
	for i, number := range &j.fewEndpoints {
		if int(number) == p.number+1 {
			return j.few[i]
		}
	}
	return nil
}
