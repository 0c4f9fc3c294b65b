package engine

import "ratetop/model/limiter"

// A keyMemory is a key and its first job in one allocation. With many keys, each further object that a call touches is
// a wait for memory, and more work for the collector.
type keyMemory struct {
	key  Key
	jobs [2]*Job
	job  Job
}

// A limitMemory follows the keyMemory of a key that has limits from the start.
type limitMemory struct {
	list     [3]*Limit
	limit    Limit
	readings readings
	bucket   limiter.Bucket
	calm     calmCalls
}

// newKey returns a key with no job yet, but room for one.
func newKey(limited bool) *Key {
	var m *keyMemory
	if limited {
		both := new(struct {
			keyMemory
			limitMemory
		})
		m = &both.keyMemory
		m.key.memory, m.key.Limits = &both.limitMemory, both.list[:0]
	} else {
		m = new(keyMemory)
	}
	m.jobs[0] = &m.job
	m.key.Jobs = m.jobs[:0]
	return &m.key
}

// newJob adds an empty job to the key.
func (k *Key) newJob() *Job {
	if len(k.Jobs) == 0 {
		k.Jobs = k.Jobs[:1]
	} else {
		k.Jobs = append(k.Jobs, new(Job))
	}
	return k.Jobs[len(k.Jobs)-1]
}

func (k *Key) newLimit(d *definition) *Limit {
	m := k.memory
	if m == nil || m.limit.definition != nil {
		return newLimit(d)
	}
	m.limit = unusedLimit(d, m.bucket.New(d.Limit))
	return &m.limit
}

// readingsOf returns the readings of one of the key's limits, to be written to.
func (k *Key) readingsOf(l *Limit) *readings {
	if l.readings == &noReadings {
		k.addReadings(l)
	}
	return l.readings
}

func (k *Key) addReadings(l *Limit) {
	if m := k.memory; m != nil && l == &m.limit {
		m.readings = readings{}
		l.readings = &m.readings
	} else {
		l.readings = new(readings)
	}
}
