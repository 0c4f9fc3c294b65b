package pipeline

import (
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unique"

	"ratetop/model/call"
)

const (
	// maxRequestIDs is how many request ids are remembered.
	maxRequestIDs = 1 << 17
	pageSize      = 1 << 10
	// maxCallsPerID is how many calls with one id and status are told apart.
	maxCallsPerID = 16
	// indexRows leaves rows a quarter full. At half, nearly one id in 100 is pushed out of its row early.
	indexRows = 4 * maxRequestIDs / maxCallsPerID
	// maxIDSkew is how far apart two logs can put one call, beyond its duration: their clocks differ.
	maxIDSkew = time.Minute
	// maxCounterSkew is the same for ids from a counter, which replicas reach at about the same time.
	maxCounterSkew = time.Second
	// counterSample is how many calls of each batch are looked at for a counter, and maxCounters in how many sources.
	counterSample, maxCounters = 32, 8192
)

// requestIDs remembers which source logged each request id. An id alone proves little: a trace has one for all its
// calls, and workers that number their own requests use the same ones, and again after a restart.
type requestIDs struct {
	ring       [maxRequestIDs / pageSize]*[pageSize]sighting // the latest sightings, in order
	count      uint32                                        // the next sighting's number
	index      []indexRow
	counters   map[string]*counter // by source
	prefetched uint32              // keeps the compiler from dropping the reads of prefetch
}

// An indexRow stands for some ids and statuses, the latest first. Each entry is some further bits of them, and a
// sighting's number.
type indexRow [maxCallsPerID]struct{ check, number uint32 }

// A sighting is the lines of one source that have one id, status, caller and path.
type sighting struct {
	id          uint64 // see idOf
	source      string
	endpoint    unique.Handle[string]
	caller      unique.Handle[call.Caller]
	first, last call.Instant // widened by the duration, since a log may give a call's start or its end
	served      bool         // a server or a proxy logged it
	request     uint64
	style       style
}

// A style is what a log records of a call. Replicas of one program have the same.
type style struct {
	traits                   call.Traits
	timed, limited, namesJob bool
}

// A counter watches whether a source numbers its own requests.
type counter struct {
	latest uint64
	counts bool
}

// idOf mixes a call's request id and status, so that all bits of the result are as good as random.
func idOf(c *call.Call) uint64 {
	const golden = 0x9e3779b97f4a7c15
	id := (c.ID*golden + uint64(c.Status)) * golden
	return id ^ id>>32
}

func (s *sighting) set(c *call.Call) {
	s.id, s.source, s.endpoint, s.caller = idOf(c), c.Source, c.Endpoint, c.Caller
	s.first, s.last, s.served = 0, 0, c.Traits.Has(call.AccessLog|call.ProxyRefusal)
	s.request = c.Request
	s.style = style{c.Traits &^ call.CoarseWait, c.Duration >= 0, len(c.Limits) > 0, !c.Caller.Value().JobGuessed}
	if took := max(c.Duration, 0); c.Time != 0 {
		s.first, s.last = c.Time.Add(-took), c.Time.Add(took)
	}
}

// prefetch reads the calls' rows of the index together, so that the waits for memory overlap.
func (r *requestIDs) prefetch(calls []call.Call) {
	var sum uint32
	for i := 0; i < len(calls) && r.index != nil; i++ {
		sum += r.index[idOf(&calls[i])%indexRows][0].check
	}
	r.prefetched += sum
}

// watchCounters notes the sources whose ids follow one another. It looks at a whole batch before any call of it is judged.
func (r *requestIDs) watchCounters(calls []call.Call) {
	for i := range calls[:min(len(calls), counterSample)] {
		c := &calls[i]
		if c.ID == 0 {
			continue
		}
		n := r.counters[c.Source]
		if n == nil {
			if r.counters == nil || len(r.counters) == maxCounters {
				r.counters = map[string]*counter{}
			}
			n = new(counter)
			r.counters[c.Source] = n
		}
		n.counts = n.counts || call.SequentialIDs(n.latest, c.ID)
		n.latest = c.ID
	}
}

func (r *requestIDs) counts(source string) bool {
	n := r.counters[source]
	return n != nil && n.counts
}

// loggedElsewhere reports whether another source has logged the call, and remembers it if not.
func (r *requestIDs) loggedElsewhere(c *call.Call) bool {
	if r.index == nil {
		r.index, r.count = make([]indexRow, indexRows), maxRequestIDs+1 // so that a free entry is too old
	}
	id := idOf(c)
	row, check := &r.index[id%indexRows], uint32(id>>32)|1
	place := row.skip(check, r.count) // of the entry that is evicted
	first, last := call.Instant(math.MaxInt64), call.Instant(0)
	for ; place < len(row) && r.count-row[place].number <= maxRequestIDs; place++ {
		if row[place].check != check {
			continue
		}
		var next sighting
		next.set(c)
		old := r.at(row[place].number)
		if old.id != id || !old.canBe(&next) {
			continue
		}
		if old.source != c.Source {
			if (r.counts(old.source) || r.counts(c.Source)) && old.fromReplica(&next) {
				continue
			}
			return true
		}
		if old.caller == c.Caller {
			first, last = old.first, old.last
			break
		}
	}
	copy(row[1:], row[:place])
	row[0].check, row[0].number = check, r.count
	s := r.at(r.count)
	s.set(c)
	s.first, s.last = min(s.first, first), max(s.last, last)
	r.count++
	return false
}

// skip returns where a search can start. It spares that of a new id the loop, whose end the processor cannot foresee.
func (row *indexRow) skip(check, count uint32) int {
	const usual = maxCallsPerID / 2
	least := uint32(math.MaxUint32)
	for _, entry := range row[:usual] {
		least = min(least, entry.check^check)
	}
	if least == 0 || count-row[usual-1].number <= maxRequestIDs {
		return 0
	}
	return usual - 1
}

// at returns the place of a sighting's number.
func (r *requestIDs) at(number uint32) *sighting {
	page := &r.ring[number%maxRequestIDs/pageSize]
	if *page == nil {
		*page = new([pageSize]sighting)
	}
	return &(*page)[number%pageSize]
}

// canBe says whether two sightings can be of one call. What either leaves unknown does not say no.
func (s *sighting) canBe(other *sighting) bool {
	timed := s.first != 0 && other.first != 0
	if timed && (other.first.Sub(s.last) > maxIDSkew || s.first.Sub(other.last) > maxIDSkew) {
		return false
	}
	return (s.endpoint == other.endpoint || sameEndpoint(s.endpoint.Value(), other.endpoint.Value())) && s.sameCaller(other)
}

// fromReplica says whether two sightings with one number from a counter are of two programs that each count for themselves.
// The two sides of a proxy are not. On one side, one call has one URL and one time, to the digit if the logs are of one style.
func (s *sighting) fromReplica(other *sighting) bool {
	switch {
	case s.serverSide() != other.serverSide(), s.caller.Value().Host != other.caller.Value().Host:
		return false
	case s.request != other.request && s.request != 0 && other.request != 0:
		return true
	case s.style == other.style:
		return s.first != other.first || s.last != other.last || s.style.traits.Has(call.CoarseTime)
	}
	return other.first.Sub(s.last) > maxCounterSkew || s.first.Sub(other.last) > maxCounterSkew
}

func (s *sighting) serverSide() bool { return s.served || s.caller.Value().Kind == call.ByAddress }

// sameCaller compares keys and hosts, unless a proxy stands between the two logs: it has its own names for both.
func (s *sighting) sameCaller(other *sighting) bool {
	a, b := s.caller.Value(), other.caller.Value()
	served := s.serverSide()
	if s.caller == other.caller || served != other.serverSide() {
		return true
	}
	hostA, hostB := withoutPort(a.Host), withoutPort(b.Host)
	if hostA != hostB && hostA != "" && hostB != "" {
		return served || isInternal(hostA) != isInternal(hostB) // two proxies in a row, or the two sides of one
	}
	alike := a.Kind == b.Kind && a.Kind != call.ByHost && a.Kind != call.ByAddress
	return !alike || a.Key == b.Key
}

func withoutPort(host string) string {
	if i := strings.LastIndexByte(host, ':'); i > strings.LastIndexByte(host, ']') {
		return host[:i]
	}
	return host
}

// isInternal says whether a host is named as a gateway or an upstream is, and no public API.
func isInternal(host string) bool {
	if _, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return true
	}
	dot := strings.LastIndexByte(host, '.')
	return dot < 0 || slices.Contains([]string{"internal", "local", "localhost", "svc", "lan", "corp", "consul"}, host[dot+1:])
}

// sameEndpoint tells one request from two that only share a trace's id. It goes from the path's end, since a proxy may
// add a prefix. A log may have no method, no path, or a route with :name or {name} in it.
func sameEndpoint(a, b string) bool {
	methodA, pathA, _ := strings.Cut(a, "/")
	methodB, pathB, _ := strings.Cut(b, "/")
	if methodA != methodB && strings.HasSuffix(methodA, " ") && strings.HasSuffix(methodB, " ") {
		return false
	}
	isSlash := func(r rune) bool { return r == '/' }
	x, y := strings.FieldsFunc(pathA, isSlash), strings.FieldsFunc(pathB, isSlash)
	n := min(len(x), len(y))
	return slices.EqualFunc(x[len(x)-n:], y[len(y)-n:], func(p, q string) bool {
		return p == q || strings.ContainsAny(p[:1]+q[:1], ":{<*")
	})
}
