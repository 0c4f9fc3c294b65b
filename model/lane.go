package model

// A job is one program's use of one key.
type job struct {
	key          *key
	program      *program
	lanes, table []*lane
	jobActivity
	failing int32 // open retry chains
}

// A lane is one job's use of one endpoint: the only place where a call is counted, apart from its endpoint.
type lane struct {
	counter
	key      *key
	job      *job
	endpoint *endpoint
	laneActivity
	spill bool // it stands in for rows past a cap
}

func (l *lane) touch() {
	k := l.key
	k.counted, k.recount = true, true
}

// fewLanes is as many as are searched one by one. A job with more has a table, which is a map without the hashing:
// endpoints are numbered.
const fewLanes = 4

func (j *job) place(l *lane) {
	i := l.endpoint.number
	for j.table[i&(len(j.table)-1)] != nil {
		i++
	}
	j.table[i&(len(j.table)-1)] = l
}

func (j *job) lane(p *endpoint) *lane {
	if j.table == nil {
		for _, l := range j.lanes {
			if l.endpoint == p {
				return l
			}
		}
		return nil
	}
	for i := p.number; ; i++ {
		if l := j.table[i&(len(j.table)-1)]; l == nil || l.endpoint == p {
			return l
		}
	}
}
