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
	// A fit goes by a key's latest calls, and by more of them if those show too little.
	maxSamples, maxLongSamples = 1 << 12, 1 << 15
	// maxKeys caps the keys that limits are sought for.
	maxKeys = 10_000
	// maxSiblings caps a host's different limits that its other keys try.
	maxSiblings = 4

	// The time for fits is counted in samples fitted, so that results do not depend on the machine.
	maxBudget      = 1 << 17
	callsPerSample = 32  // the budget grows by one for so many calls
	pauseBudget    = 200 // and by this whenever live input pauses
	checksPerFit   = 16  // so many checks of a given limit cost one fit

	// maxApart is how many calls may lie between two 503s or 403s for them to hint at a limit.
	maxApart = 16
	// settledAt is the refusals from which more would hardly improve a fit.
	settledAt = 200
	// togetherWithin is how close the refusals of two keys are when they may share a cause.
	togetherWithin = 10 * time.Second
)

// A Learner keeps the latest calls, and fits limits to those of keys that nothing stated explains.
type Learner struct {
	known          *call.Knowledge
	history        history
	keys           map[call.KeyID]*keyState
	waiting        []*keyState                      // refused since their last turn
	siblings       map[string][][]call.LearnedLimit // by host
	latestWithRoom map[int]refusalAt                // by provider: the latest refusal of a key whose stated limits had room
	budget         int
	searchedAt     call.Instant // for keys that can make room
	earned         int64        // the calls that budget has grown for
}

type refusalAt struct {
	key call.KeyID
	at  call.Instant
}

// keyState is how far a key's learning has come.
type keyState struct {
	key      *engine.Key // nil once it is given up
	replies  [replies]int64
	failedAt int64 // the key's calls at its latest 503 or 403
	together int64 // refusals with room that came just after such a one of another key
	waiting  bool

	// As of its last turn.
	refusals, unexplained int64
	why                   call.Unlearned
}

func givenUp(s *keyState) bool { return s.key == nil }

// An Update is a key's new limits.
type Update struct {
	Key     *engine.Key
	Limits  []call.LearnedLimit
	First   bool // it had none
	Changed bool // the server's limit has changed, so they do not hold for the earlier calls
}

// NewLearner returns a learner that starts from what is known, which may be nil.
func NewLearner(known *call.Knowledge) *Learner {
	return &Learner{
		known: cmp.Or(known, new(call.Knowledge)), budget: maxBudget,
		keys: map[call.KeyID]*keyState{}, siblings: map[string][][]call.LearnedLimit{}, latestWithRoom: map[int]refusalAt{},
	}
}

// Knowledge returns what has been learned.
func (l *Learner) Knowledge() *call.Knowledge { return l.known }

// Amend changes what is known, in a copy.
func (l *Learner) Amend(change func(*call.Knowledge)) {
	l.known = new(*l.known)
	change(l.known)
}

// Restart forgets the calls, but not what came of them, before a new engine shows them again.
func (l *Learner) Restart() {
	l.history.added, l.history.latest, l.waiting = 0, nil, nil
	for _, s := range l.keys {
		s.key, s.replies, s.failedAt, s.together, s.waiting = nil, [replies]int64{}, 0, 0, false
	}
}

// Restarted is for when the new engine has shown them all.
func (l *Learner) Restarted() {
	l.earned = l.history.added
	l.waiting = slices.DeleteFunc(l.waiting, givenUp)
	for _, s := range l.waiting {
		s.unexplained = s.key.Unexplained()
		s.key.SetUnlearned(s.why)
	}
}

// Pause says that live input has been read up to the present, which leaves time for fits.
func (l *Learner) Pause() { l.budget += pauseBudget }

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
	r := replyOf(c)
	l.history.add(c, r)
	if r == passed || r == refusedAsKnown {
		return
	}
	s := l.keys[c.Key.KeyID]
	if s == nil {
		if len(l.keys) >= maxKeys && !l.makeRoom(c.At) {
			return
		}
		s = new(keyState)
		l.keys[c.Key.KeyID] = s
	}
	s.key = c.Key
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
}

// makeRoom gives up on the keys that have gone quiet, and reports whether there were any. It looks once a minute.
func (l *Learner) makeRoom(now call.Instant) bool {
	if now.Sub(l.searchedAt) < time.Minute {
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
	if k.Number < len(l.history.latest) {
		l.history.latest[k.Number] = 0
	}
}

// Learn gives a turn to each key that has new refusals, the most refused first, and returns the news. last says that
// no more calls will come, and refine that a limit which is already sure is worth a better fit.
func (l *Learner) Learn(last, refine bool) (updates []Update) {
	l.budget = min(l.budget+int(l.history.added-l.earned)/callsPerSample, maxBudget)
	l.earned = l.history.added - (l.history.added-l.earned)%callsPerSample
	l.waiting = slices.DeleteFunc(l.waiting, givenUp)
	slices.SortStableFunc(l.waiting, func(a, b *keyState) int { return cmp.Compare(b.replies[b.refusal()], a.replies[a.refusal()]) })
	l.waiting = slices.DeleteFunc(l.waiting, func(s *keyState) bool {
		had := l.known.Limits[s.key.KeyID]
		if due, misfit := s.due(had, last, refine); due {
			if limits := l.turn(s, had, misfit); limits != nil {
				updates = append(updates, Update{s.key, limits, had == nil, misfit})
			}
		}
		s.key.SetUnlearned(s.why)
		s.waiting = s.why == call.NoTimeToFit || s.replies[s.refusal()] > s.refusals && had == nil
		return !s.waiting
	})
	if len(updates) > 0 {
		l.Amend(func(k *call.Knowledge) {
			limits := make(map[call.KeyID][]call.LearnedLimit, len(k.Limits)+len(updates))
			maps.Copy(limits, k.Limits)
			for _, u := range updates {
				limits[u.Key.KeyID] = u.Limits
			}
			k.Limits = limits
		})
	}
	return updates
}

// refusal is the reply to explain: throttles or, where those are few, the 503s or 403s that may be such.
func (s *keyState) refusal() reply {
	for _, r := range []reply{status503, status403} {
		if s.replies[r] > 4*s.replies[refusedOpenly] {
			return r
		}
	}
	return refusedOpenly
}

// due says whether enough has happened since the key's last turn, and whether its limits have stopped fitting.
func (s *keyState) due(had []call.LearnedLimit, last, refine bool) (due, misfit bool) {
	refusals := s.replies[s.refusal()]
	fresh := refusals - s.refusals
	if had == nil {
		stray := s.refusal() == refusedOpenly && 10*refusals < s.key.Refusals // a stated limit is only estimated
		stray = stray || s.refusal() != refusedOpenly && refusals < 10
		return !stray && (s.why == call.NoTimeToFit || fresh > 0 && (last || 4*fresh >= s.refusals)), false
	}
	missed := s.key.Unexplained() - s.unexplained
	misfit = had[0].Confident && fresh >= 10 && (missed >= 10 && 3*missed >= fresh || s.key.Strayed())
	settled := had[0].Confident && (had[0].Refusals >= settledAt || s.key.Calls > maxSamples || !refine)
	return misfit || !settled && fresh > 0 && (2*fresh >= s.refusals || last && 10*fresh >= s.refusals), misfit
}

// turn returns the key's limits if they are news.
func (l *Learner) turn(s *keyState, had []call.LearnedLimit, misfit bool) []call.LearnedLimit {
	if l.budget <= 0 {
		if had == nil {
			s.why = call.NoTimeToFit
		}
		return nil
	}
	refusal := s.refusal()
	s.refusals, s.unexplained = s.replies[refusal], s.key.Unexplained()
	limits, why := l.seek(s.key, refusal, had)
	for i := range limits {
		limits[i].Confident = limits[i].Confident && !s.key.Coverage.Sampled
	}
	if misfit && alike(limits, had) {
		return nil
	}
	if refusal != refusedOpenly {
		why = call.NoReason // most such replies are what they say
		if slices.ContainsFunc(limits, doubtful) {
			limits = nil
		}
	}
	if 3*s.together > s.replies[refusedOpenly] && slices.ContainsFunc(limits, doubtful) { // the provider was overloaded
		limits, why = nil, call.NoFit
	}
	if had == nil {
		s.why = why
	}
	if limits == nil || had != nil && had[0].Confident && !limits[0].Confident {
		return nil
	}
	host := l.siblings[s.key.Host]
	if limits[0].Confident && len(host) < maxSiblings && !slices.ContainsFunc(host, func(other []call.LearnedLimit) bool { return alike(other, limits) }) {
		l.siblings[s.key.Host] = append(host, limits)
	}
	return limits
}

// doubtful says whether a limit is too weak a reason to take 503s or 403s for refusals. To a steady caller, a nightly
// outage looks just like a long window.
func doubtful(l call.LearnedLimit) bool {
	wait := l.Window.Seconds()
	if l.Algorithm == call.LeakyBucket {
		wait /= l.Capacity
	}
	return wait > 60 || !l.Confident && (l.Explained < 30 || 10*l.Explained < 9*l.Refusals) && !l.Borrowed
}
