package retry

import (
	"slices"
	"sort"
	"time"

	"ratetop/model/call"
)

// byExpiry holds failures by the second in which they expire. Adding and removing one take constant time.
type byExpiry struct {
	seconds []*expirySecond // in order; only the first is sure to hold any
	count   int
}

// emptySeconds is how many seconds with no failure may pile up before they are cleared out.
const emptySeconds = 1000

type expirySecond struct {
	start    call.Instant
	failures []*Failure // in no order
}

func (b *byExpiry) add(f *Failure) {
	start := f.expires() - f.expires()%call.Instant(time.Second)
	i := sort.Search(len(b.seconds), func(i int) bool { return b.seconds[i].start >= start })
	if i == len(b.seconds) || b.seconds[i].start != start {
		b.seconds = slices.Insert(b.seconds, i, &expirySecond{start: start})
	}
	f.second, f.place = b.seconds[i], int32(len(b.seconds[i].failures))
	f.second.failures = append(f.second.failures, f)
	b.count++
}

func (b *byExpiry) remove(f *Failure) {
	list, last := f.second.failures, len(f.second.failures)-1
	list[f.place], list[last].place = list[last], f.place
	list[last] = nil
	f.second.failures = list[:last]
	if last == 0 {
		f.second.failures = nil
	}
	f.second = nil
	b.count--
	for len(b.seconds) > 0 && len(b.seconds[0].failures) == 0 {
		b.seconds = b.seconds[1:]
	}
	if len(b.seconds) > 2*b.count+emptySeconds {
		b.seconds = slices.DeleteFunc(b.seconds, func(s *expirySecond) bool { return len(s.failures) == 0 })
	}
}

// first returns one of those that expire in the earliest second. There must be some.
func (b *byExpiry) first() *Failure {
	list := b.seconds[0].failures
	return list[len(list)-1]
}

// before lists those that expire before t.
func (b *byExpiry) before(t call.Instant) (expired []*Failure) {
	for _, s := range b.seconds {
		if s.start >= t {
			break
		}
		for _, f := range s.failures {
			if f.expires() < t {
				expired = append(expired, f)
			}
		}
	}
	return expired
}
