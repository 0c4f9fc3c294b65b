package rule

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

const (
	// activeFor is how long after its last call a finding stays active. So long a quiet spell also ends an episode.
	activeFor = 10 * time.Minute
	// longestEpisode ends an episode that has no quiet spell, so that its early part cannot excuse the rest for ever.
	longestEpisode = time.Hour
)

// A checker is a rule, whatever the type of its notes.
type checker interface {
	about() (Rule, engine.Event)
	check(c *engine.Facts)
	finding(f *engine.Finding, of *subject) bool
	forget(k *engine.Key)
}

// A rule keeps notes of type N, for an episode as a whole or for each job's part in it.
type rule[N notes[N]] struct {
	Rule
	on engine.Event // the calls that it asks for

	ofProvider bool // its findings are about providers, not keys
	ofSource   bool // they are about a log: each is told once, under the gravest of its keys
	event      bool // they are about a time, so those of several keys are one only where their times overlap
	failures   bool // they count calls that failed
	sharing    bool // while one is active, its key is Shared

	see   func(r *rule[N], c *engine.Facts)
	judge func(e *episode[N]) verdict[N]                                 // the zero verdict if the episode does not fire
	tell  func(v *verdict[N], of subject) (summary, advice message.Text) // it may amend v; with no summary there is no finding

	remembers keyTable           // what see keeps between calls, if anything
	episodes  table[*episode[N]] // the open one of each key or provider
	begun     int                // how many keys have begun their first episode since the last sweep
	sweptAt   call.Instant
	told      verdict[N] // the latest that was worded, kept here to save an allocation
}

// notes is a rule's own state. plus sums it over jobs and episodes, the later second, and changes neither.
type notes[N any] interface{ plus(later N) N }

// noNotes is for a rule that only counts.
type noNotes struct{}

func (noNotes) plus(noNotes) noNotes { return noNotes{} }

// A subject is what a finding is about: a key, with its figures, or else a provider.
type subject struct {
	name   message.Name
	number int
	key    *engine.Key
	view   *snapshot.Key

	gateway *gateway // nil unless the advice addresses its owner

	makeView func() *snapshot.Key // for the first rule that has something to tell
}

func (r *rule[N]) about() (Rule, engine.Event) { return r.Rule, r.on }
func (r *rule[N]) check(c *engine.Facts)       { r.see(r, c) }

// episodeOf returns the open episode of a key, or of its provider, and first ends one that the call comes too late for.
func (r *rule[N]) episodeOf(k *engine.Key, c *engine.Facts) *episode[N] {
	if !c.Counted {
		return new(episode[N]) // what is noted before --since is dropped
	}
	number := k.Number
	if r.ofProvider {
		number = k.Provider.Number
	}
	slot := r.episodes.at(number)
	e := *slot
	if e == nil || e.endsBefore(c.At) {
		r.evictIdle(c.At)
		e = r.next(e, c.At)
		*slot = e
	}
	e.latest = max(e.latest, c.At)
	return e
}

// next begins an episode, and judges the one before it, which may be nil.
func (r *rule[N]) next(before *episode[N], at call.Instant) *episode[N] {
	e := &episode[N]{stretch: stretch{began: at}}
	if before == nil {
		r.begun++
		return e
	}
	e.past = before.past
	if ended := r.judge(before); ended.count > 0 {
		e.past = new(before.past.plus(ended))
		e.carriesOn = at.Sub(before.latest) <= activeFor
	}
	return e
}

// A sweep visits every key, so it runs only above manyKeys keys, and only once keysPerSweep new episodes have begun and
// sweepEvery has passed since the one before.
const manyKeys, keysPerSweep, sweepEvery = 10_000, 4096, 10 * time.Second

// evictIdle sweeps out the episodes that do not fire and have had no call since the last sweep.
func (r *rule[N]) evictIdle(now call.Instant) {
	if r.episodes.size() <= manyKeys || r.begun < keysPerSweep || now.Sub(r.sweptAt) < sweepEvery {
		return
	}
	for i := range r.episodes.size() {
		e := r.open(i)
		if e == nil || e.past != nil || e.fires || e.latest >= r.sweptAt {
			continue
		}
		e.fires = r.judge(e).count > 0
		if !e.fires {
			r.episodes.clear(i)
		}
	}
	r.begun = 0
	r.sweptAt = now
}

// open returns the open episode of a key or a provider, or nil.
func (r *rule[N]) open(number int) *episode[N] {
	if slot := r.episodes.find(number); slot != nil {
		return *slot
	}
	return nil
}

// episode returns the open episode that a call belongs to.
func (r *rule[N]) episode(c *engine.Facts) *episode[N] { return r.episodeOf(c.Key, c) }

// latest returns the key's open episode, however long ago it began, for what a call shows about earlier ones.
func (r *rule[N]) latest(c *engine.Facts) *episode[N] {
	if e := r.open(c.Key.Number); e != nil {
		return e
	}
	return new(episode[N])
}

// count counts n against the call's job, and returns the notes on that job.
func (r *rule[N]) count(c *engine.Facts, n int64) *N { return r.episode(c).add(c, c.Job, n).notes() }

func (r *rule[N]) forget(k *engine.Key) {
	if !r.ofProvider {
		r.episodes.forget(k)
	}
	if r.remembers != nil {
		r.remembers.forget(k)
	}
}

// finding writes the rule's finding into f, and reports whether it has one.
func (r *rule[N]) finding(f *engine.Finding, of *subject) bool {
	open := r.open(of.number)
	if open == nil || r.ofProvider != (of.key == nil) {
		return false
	}
	v := &r.told
	*v = open.past.plus(r.judge(open))
	if v.count == 0 {
		return false
	}
	if of.view == nil && of.key != nil {
		of.view = of.makeView()
	}
	summary, advice := r.tell(v, *of)
	if summary.Template == "" {
		return false
	}
	*f = engine.Finding{
		ActiveUntil: v.last.Time().Add(activeFor), ActiveSeverity: v.latestSeverity, Shared: r.sharing, Event: r.event,
		Cause: v.cause, Lost: v.lost, Quotes: v.evidence,
	}
	if r.failures {
		f.Harm = v.count + v.lost
	}
	f.Finding = snapshot.Finding{
		Rule: r.Name, Severity: v.severity, Jobs: v.jobNames(), Keys: slices.Clone(v.keys), Count: v.count,
		First: v.first.Time(), Last: v.last.Time(),
	}
	slices.Sort(f.Keys)
	f.Summary, f.Advice, f.Detail = summary, advice, v.detail
	if r.ofSource {
		f.Once = r.Name + " " + v.evidence[0].Source
	}
	if of.key == nil {
		f.Provider = string(of.name)
		return true
	}
	f.Key = of.key.KeyID
	// A block keeps active the findings that led up to it, not those of long ago.
	if refused, _ := of.key.LastRefusal(); of.view.ResumeAt.After(f.ActiveUntil) && refused.Sub(v.last) <= longestEpisode {
		f.ActiveUntil = of.view.ResumeAt
	}
	return true
}

// maxNames caps the keys, endpoints or statuses that a finding names.
const maxNames = 50

// names is a set, in the order of first sight.
type names []string

func (n names) with(more ...string) names {
	for _, name := range more {
		if len(n) < maxNames && !slices.Contains(n, name) {
			n = append(slices.Clip(n), name)
		}
	}
	return n
}
