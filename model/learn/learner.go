// Package learn keeps the latest calls of each key, and decides when to fit limits to which of them, in which scope. Package fit does
// the fitting, and package model applies the results.
//
// Where a host has many refused keys, a few are fitted, and the others only if no known limit holds for them. Where
// refusals fit no sure limit of their key, the scopes endpoint, address and all are tried on the calls of the whole
// host. The most refused allowance is fitted, and no other allowance of the scope may have accepted more than the limit
// allows. Zones that a gateway's log names are fitted separately, and keep their names.
package learn

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
)

const (
	// maxKeys caps the keys that limits are sought for.
	maxKeys = 10_000
	// evictEvery spaces the searches for quiet keys, each of which visits all keys.
	evictEvery = time.Minute
	// maxApart is how many calls may lie between two 503s or 403s for them to hint at a limit, which refuses in runs.
	maxApart = 16
	// togetherWithin is how close the refusals of two keys are when they may share a cause.
	togetherWithin = 10 * time.Second
)

// A Learner keeps the latest calls, and fits limits to those of keys that nothing stated explains.
type Learner struct {
	// OnBorrow, unless it is nil, is given a key's limits when it borrows one between turns, during See.
	OnBorrow func(*engine.Key, []call.LearnedLimit)

	known          *call.Knowledge
	news           map[call.KeyID][]call.LearnedLimit // the limits that known does not have yet
	history        history
	keys           map[call.KeyID]*keyState
	byNumber       []*keyState          // a cache of keys, by the key's Number
	waiting        []*keyState          // the keys that were refused since their last turn
	siblings       map[string]*siblings // by host
	latestWithRoom map[int]refusalAt    // by provider: the latest refusal of a key whose stated limits had room
	hosts          map[string]*hostState
	hostList       []*hostState // in the order of their first refusals
	zones          []string     // the names of gateways' limits
	budget         budget
	searchedAt     call.Instant // the latest search for keys to evict
}

type refusalAt struct {
	key call.KeyID
	at  call.Instant
}

// keyState is how far a key's learning has come.
type keyState struct {
	key      *engine.Key // nil once it is evicted
	replies  [replies]int64
	failedAt int64 // the key's calls at its latest 503 or 403
	together int64 // refusals with room that came just after such a one of another key
	waiting  bool

	// As of its last turn.
	refusals, unexplained int64
	why                   call.Unlearned
}

func evicted(s *keyState) bool { return s.key == nil }

// An Update says that a key has new limits, which Knowledge has.
type Update struct {
	Key     *engine.Key
	First   bool // its earlier calls lacked the limit, and it is not just borrowed
	Changed bool // the server's limit has changed, so they do not hold for the earlier calls
}

// NewLearner returns a learner that starts from what is known, which may be nil.
func NewLearner(known *call.Knowledge) *Learner {
	return &Learner{
		known: cmp.Or(known, new(call.Knowledge)), budget: budget{left: maxBudget},
		keys: map[call.KeyID]*keyState{}, siblings: map[string]*siblings{}, latestWithRoom: map[int]refusalAt{},
		hosts: map[string]*hostState{}, news: map[call.KeyID][]call.LearnedLimit{},
	}
}

// Knowledge returns what has been learned.
func (l *Learner) Knowledge() *call.Knowledge {
	l.publish()
	return l.known
}

// publish adds the news to a copy of what is known.
func (l *Learner) publish() {
	if len(l.news) == 0 {
		return
	}
	limits := make(map[call.KeyID][]call.LearnedLimit, len(l.known.Limits)+len(l.news))
	maps.Copy(limits, l.known.Limits)
	maps.Copy(limits, l.news)
	clear(l.news)
	l.known = new(*l.known)
	l.known.Limits = limits
}

// limitsOf returns a key's own learned limits, or nil.
func (l *Learner) limitsOf(k *engine.Key) []call.LearnedLimit {
	if limits := l.news[k.KeyID]; limits != nil {
		return limits
	}
	return l.known.Limits[k.KeyID]
}

// Amend changes what is known, in a copy.
func (l *Learner) Amend(change func(*call.Knowledge)) {
	l.known = new(*l.Knowledge())
	change(l.known)
}

// Restart forgets the calls, but not what came of them, before a new engine shows them again.
func (l *Learner) Restart() {
	l.history.added, l.history.latest, l.history.keys, l.waiting = 0, nil, nil, nil
	for _, h := range l.hostList {
		h.refusals = 0
	}
	for _, s := range l.keys {
		s.key, s.replies, s.failedAt, s.together, s.waiting = nil, [replies]int64{}, 0, 0, false
	}
}

// Restarted must follow Restart, once the new engine has shown the calls again.
func (l *Learner) Restarted() {
	l.budget.calls = l.history.added
	for _, h := range l.hostList {
		h.fitted = min(h.fitted, h.refusals)
	}
	l.waiting = slices.DeleteFunc(l.waiting, evicted)
	for _, s := range l.waiting {
		s.unexplained = s.key.Unexplained()
		s.key.SetUnlearned(s.why)
	}
}

// Pause says that live input has been read up to the present, which leaves time for fits.
func (l *Learner) Pause() { l.budget.left += pauseBudget }

// See implements engine.Observer.
func (l *Learner) See(c *engine.Facts) {
	if c.At == 0 || c.Key.Origin != call.FromLog || c.Call.Class == call.NoResponse {
		return
	}
	if c.Is(engine.OnExplained) && !c.Explained.Limit.Fitted() {
		l.history.explain(c.Key, c.Explained.Refusals)
		if s := l.keys[c.Key.KeyID]; s != nil {
			s.replies[refusedOpenly] -= c.Explained.Refusals
		}
	}
	e := l.history.add(c, replyOf(c))
	if c.Is(engine.OnRefusal) {
		l.seeRefusal(c, e)
	}
	r := e.reply
	if r == passed || r == refusedAsKnown {
		return
	}
	s := l.stateOf(c.Key, c.At)
	if s == nil {
		return
	}
	if r != refusedOpenly {
		apart := c.Key.Calls - s.failedAt
		s.failedAt = c.Key.Calls
		if apart > maxApart {
			return
		}
	}
	s.replies[r]++
	if r == refusedOpenly && c.HasRoom {
		if before := l.latestWithRoom[c.Key.Provider.Number]; before.key != c.Key.KeyID && c.At.Sub(before.at).Abs() <= togetherWithin {
			s.together++
		}
		l.latestWithRoom[c.Key.Provider.Number] = refusalAt{c.Key.KeyID, c.At}
	}
	if !s.waiting {
		s.waiting = true
		l.waiting = append(l.waiting, s)
	}
	if r == refusedOpenly {
		l.borrowEarly(s)
	}
}

// stateOf returns a key's state, or nil past the cap on keys.
func (l *Learner) stateOf(k *engine.Key, now call.Instant) *keyState {
	if missing := k.Number + 1 - len(l.byNumber); missing > 0 {
		l.byNumber = append(l.byNumber, make([]*keyState, missing)...)
	}
	if s := l.byNumber[k.Number]; s != nil && s.key == k {
		return s
	}
	s := l.keys[k.KeyID]
	if s == nil {
		if len(l.keys) >= maxKeys && !l.evictQuiet(now) {
			return nil
		}
		s = new(keyState)
		l.keys[k.KeyID] = s
	}
	s.key = k
	l.byNumber[k.Number] = s
	return s
}

// evictQuiet drops the keys that have gone quiet, and reports whether there is room for another.
func (l *Learner) evictQuiet(now call.Instant) bool {
	if now.Sub(l.searchedAt) < evictEvery {
		return false
	}
	l.searchedAt = now
	maps.DeleteFunc(l.keys, func(_ call.KeyID, s *keyState) bool {
		if s.key != nil && s.key.QuietAt(now) {
			s.key = nil
		}
		return s.key == nil
	})
	return len(l.keys) < maxKeys
}

// Forget implements engine.Observer.
func (l *Learner) Forget(k *engine.Key) {
	if s := l.keys[k.KeyID]; s != nil {
		s.key = nil
		delete(l.keys, k.KeyID)
	}
	l.history.forget(k)
}
