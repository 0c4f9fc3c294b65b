package metric

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"math"
	"strconv"
	"strings"
	"unique"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// Caps on what input can make.
const (
	maxSeries   = 500_000
	maxNames    = 50_000
	maxFamilies = 2_000
	maxValue    = 1e13 // so that the counters of maxSeries add up within an int64
)

// Options set a Meter up.
type Options struct {
	Source   string // Metrics.Source
	Target   string // the key and the job of series that name none
	Job      string // overrides the job of every series
	KeyLabel string // names the key, before all other labels
	Mappings []Mapping

	// Caller and Endpoint clean raw label values, and replace secrets.
	Caller   func(Who) unique.Handle[call.Caller]
	Endpoint func(method, path string) unique.Handle[string]
}

// A Meter reads the successive pages, or query results, of one source. One goroutine owns it.
type Meter struct {
	opts    Options
	queried bool // series come from a server, which adds job and instance
	seed    maphash.Seed

	meanings   map[string][]*meaning
	series     map[uint64]*series // by the hash of name and labels
	families   map[familyID]*family
	groups     []*group
	callers    map[Who]unique.Handle[call.Caller]
	requests   map[[2]string]unique.Handle[string]
	keyCallers map[keyCallerID]*keyCaller
	replicas   replicas
	links      map[linkID]*link
	directions map[keyID]keyNames
	keysSplit  bool // some key has calls in two directions
	health     health

	// These are used only for scraped pages, not for query results.
	buffer    bytes.Buffer
	byText    map[string]*series
	page      int
	seen      []*series // on the latest page
	processes processTracker
}

// New returns a Meter that has seen nothing. The mappings must be valid.
func New(opts Options) *Meter {
	return &Meter{
		opts: opts, seed: maphash.MakeSeed(),
		meanings: map[string][]*meaning{}, series: map[uint64]*series{}, byText: map[string]*series{},
		families: map[familyID]*family{}, keyCallers: map[keyCallerID]*keyCaller{}, links: map[linkID]*link{},
		directions: map[keyID]keyNames{},
		callers:    map[Who]unique.Handle[call.Caller]{}, requests: map[[2]string]unique.Handle[string]{},
	}
}

// A series is what one set of labels means. One with no family is ignored.
type series struct {
	family   *family
	caller   unique.Handle[call.Caller]
	endpoint unique.Handle[string]
	outcome
	bound    float64 // of a histogram's bucket, in seconds
	gauge    *gaugePart
	named    bool  // its key has a name for its direction
	received *link // set when the called end reports it

	page        int // the number of the latest page that had the series
	value, last float64
	started     float64   // the start time of the process that reported last, or 0
	byProcess   []float64 // the value on each process's latest page
}

// An observation is a counter's rise, or a gauge's value.
type observation struct {
	*series
	amount float64
}

func (m *Meter) meaningsOf(name, declared string) []*meaning {
	meanings, ok := m.meanings[name]
	if !ok {
		meanings = meaningsOf(plain(name), declared, m.opts.Mappings)
		if len(m.meanings) < maxNames {
			m.meanings[name] = meanings
		}
	}
	return meanings
}

// hash does not depend on the order of the labels, and an empty label is no label.
func (m *Meter) hash(name string, labels []label) uint64 {
	sum := maphash.String(m.seed, name)
	for _, l := range labels {
		if l.value != "" {
			sum += maphash.Comparable(m.seed, l)
		}
	}
	return sum
}

// seriesOf returns the series with these labels, or nil when there is no room for it.
func (m *Meter) seriesOf(name string, meanings []*meaning, labels []label) *series {
	id := m.hash(name, labels)
	s := m.series[id]
	if s != nil {
		return s
	}
	if len(m.series) >= maxSeries {
		m.health.dropped++
		return nil
	}
	s = new(series)
	m.series[id] = s
	for _, meaning := range meanings {
		if matches(meaning.match, labels) {
			m.interpret(s, name, meaning, labels)
			break
		}
	}
	return s
}

func (m *Meter) interpret(s *series, name string, meaning *meaning, labels []label) {
	f := meaning.labels.read(labels, m.queried)
	method, path := f.request()
	if meaning.kind == ignored || countsScrapes(path) && meaning.origin != ownOrigin || valueOf(labels, "quantile") != "" {
		return
	}
	switch meaning.kind {
	case calls, endpoints:
		s.outcome = f.outcome()
		if meaning.outcome != nil && (meaning.rank != rankRefusals || s.precision < exact) {
			s.outcome = *meaning.outcome
		} else if f[statusSlot] == "" && f[grpcSlot] == "" {
			return
		}
		if meaning.origin == ownOrigin {
			s.class = classNamed(valueOf(labels, "class"), s.class)
		}
	case waits:
		bound, err := strconv.ParseFloat(f[boundSlot], 64)
		if err != nil || math.IsNaN(bound) || bound < 0 {
			return
		}
		s.bound = bound * meaning.scale
	default:
	}

	scope := ""
	if m.queried {
		scope = valueOf(labels, "job")
	}
	s.family = m.familyOf(name, meaning, scope)
	if s.family == nil {
		return
	}
	who := f.who(meaning, cmp.Or(scope, m.opts.Target))
	who.ForcedJob = m.opts.Job
	who.Chosen = valueOf(labels, m.opts.KeyLabel)
	s.caller, s.endpoint = m.callerOf(who), m.endpointOf(method, path)
	s.family.series++
	if meaning.receiver != nil {
		m.noteEnd(s, &f, matches(meaning.receiver, labels))
	}
	switch {
	case meaning.kind == calls:
		s.family.precision = max(s.family.precision, s.precision)
		m.noteCaller(s, cmp.Or(scope, m.opts.Target))
	case meaning.kind.gauge():
		s.gauge = m.gaugePart(meaning, &f, labels, scope)
	}
}

func (m *Meter) callerOf(w Who) unique.Handle[call.Caller] {
	c, ok := m.callers[w]
	if !ok {
		c = m.opts.Caller(w)
		m.callers[w] = c
	}
	return c
}

func (m *Meter) endpointOf(method, path string) unique.Handle[string] {
	e, ok := m.requests[[2]string{method, path}]
	if !ok {
		if strings.HasPrefix(path, "(") { // snapshot.Overflow, read back
			e = unique.Make(snapshot.Overflow)
		} else {
			e = m.opts.Endpoint(method, path)
		}
		m.requests[[2]string{method, path}] = e
	}
	return e
}

// evict makes room once the cap is near, by forgetting the series that the latest page or query lacked.
func (m *Meter) evict() {
	if max(len(m.series), len(m.byText)) < maxSeries*9/10 {
		return
	}
	for id, s := range m.series {
		if s.page != m.page {
			delete(m.series, id)
			if s.family != nil {
				s.family.series--
			}
		}
	}
	for text, s := range m.byText {
		if s.page != m.page || len(m.byText) > 2*len(m.series) {
			delete(m.byText, text)
		}
	}
	clear(m.callers)
	clear(m.requests)
	m.replicas = replicas{}
}
