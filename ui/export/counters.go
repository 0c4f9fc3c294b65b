package export

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// counters holds what is served. Each row's rise is added to the row's own counts, or to an overflow row while it has
// no place on the page. A row that loses its place keeps its counts: moved elsewhere, they would rise a second time.
type counters struct {
	keys            map[keyLabels]bool // the keys that have series of their own
	seen            map[call.KeyID]*snapshot.Key
	knowledge       *call.Knowledge
	jobs, endpoints rowTable
	limits          rowTable // of refusals only
}

type keyLabels struct{ key, host string }

var overflowKey = keyLabels{key: snapshot.Overflow}

type rowLabels struct {
	keyLabels
	name string
}

// A rowTable has every row that was served for the engine's keys, which its cap on rows bounds.
type rowTable struct {
	rows    map[rowLabels]*row
	listed  map[rowLabels]bool // the rows on the page, except overflow rows
	dropped int64              // the calls in rows of keys that the engine has evicted
}

type row struct {
	rowCounts
	rose time.Time
}

// A rowRise is what one row rose by since the previous page.
type rowRise struct {
	id rowLabels
	*rowCounts
}

func newCounters() *counters {
	return &counters{
		seen: map[call.KeyID]*snapshot.Key{},
		jobs: rowTable{rows: map[rowLabels]*row{}}, endpoints: rowTable{rows: map[rowLabels]*row{}},
		limits: rowTable{rows: map[rowLabels]*row{}},
	}
}

func valid(s string) string { return strings.ToValidUTF8(s, "?") }

func labelsOf(id call.KeyID) keyLabels {
	if id.Pool != "" {
		id.Name += " (" + id.Pool + ")"
	}
	return keyLabels{valid(id.Name), valid(id.Host)}
}

// update takes the keys as the latest snapshot has them.
func (c *counters) update(s *snapshot.Snapshot, keys []*snapshot.Key) {
	c.join(s.Knowledge, keys)
	gone := c.retire(keys)
	var jobs, endpoints, limits []rowRise
	var claims []claim[keyLabels]
	needs := map[keyLabels]need{}
	for _, k := range keys {
		id, before := labelsOf(k.KeyID), c.seen[k.KeyID]
		if before == nil {
			before = new(snapshot.Key)
		}
		c.seen[k.KeyID] = k
		jobs = appendRises(jobs, id, before.Jobs, k.Jobs)
		endpoints = appendRises(endpoints, id, before.Endpoints, k.Endpoints)
		limits = appendRefusals(limits, id, before, k)
		n := needOfKey(k, k.Throttled > before.Throttled)
		if n > stale {
			needs[id] = n
		}
		if n > stale || c.keys[id] || len(c.keys) < maxKeys {
			claims = append(claims, claim[keyLabels]{id, n, c.keys[id], k.Last})
		}
	}
	for id := range c.keys { // it may have been joined to another
		claims = append(claims, claim[keyLabels]{id: id, listed: true})
	}
	c.keys = choose(claims, maxKeys)
	c.jobs.update(jobs, c.keys, needs, s.Now)
	c.endpoints.update(endpoints, c.keys, needs, s.Now)
	c.limits.update(limits, c.keys, needs, s.Now)
	c.drop(&c.limits, gone)
	c.drop(&c.jobs, gone)
	c.drop(&c.endpoints, gone)
}

// retire handles keys that the engine has evicted, where their calls are now the overflow key's. What was
// seen of them is taken as seen of that key. It returns those that have not come back.
func (c *counters) retire(keys []*snapshot.Key) (gone map[keyLabels]bool) {
	at := slices.IndexFunc(keys, func(k *snapshot.Key) bool { return k.Name == snapshot.Overflow })
	if at < 0 {
		return nil
	}
	present := make(map[call.KeyID]*snapshot.Key, len(keys))
	for _, k := range keys {
		present[k.KeyID] = k
	}
	var heir snapshot.Key
	if k := c.seen[keys[at].KeyID]; k != nil {
		heir = *k
		heir.Jobs, heir.Endpoints = slices.Clip(k.Jobs), slices.Clip(k.Endpoints)
	}
	gone = map[keyLabels]bool{}
	for id, before := range c.seen {
		k := present[id]
		if k != nil && !startedAnew(k, before) {
			continue
		}
		heir.Throttled += before.Throttled
		heir.Jobs = append(heir.Jobs, snapshot.Row{Name: snapshot.Overflow, Stats: before.Stats})
		heir.Endpoints = append(heir.Endpoints, snapshot.Row{Name: snapshot.Overflow, Stats: before.Stats})
		gone[labelsOf(id)] = k == nil
		delete(c.seen, id)
	}
	c.seen[keys[at].KeyID] = &heir
	return gone
}

func startedAnew(k, before *snapshot.Key) bool {
	return !before.First.IsZero() && (k.First.IsZero() || k.First.After(before.Last))
}

// drop forgets the rows of keys that are gone.
func (c *counters) drop(t *rowTable, gone map[keyLabels]bool) {
	if len(gone) == 0 {
		return
	}
	for id, r := range t.rows {
		if gone[id.keyLabels] {
			t.dropped += r.calls(anyStatus)
			delete(t.rows, id)
			delete(t.listed, id)
		}
	}
}

// join deals with keys whose calls have been counted again under the key that they were found to belong to.
// What was seen of them is taken as seen of that key.
func (c *counters) join(knowledge *call.Knowledge, keys []*snapshot.Key) {
	if knowledge == nil || knowledge == c.knowledge {
		return
	}
	c.knowledge = knowledge
	gone := maps.Clone(c.seen)
	for _, k := range keys {
		delete(gone, k.KeyID)
	}
	sums := map[call.KeyID]*snapshot.Key{}
	for id, k := range gone {
		own := id
		if len(k.Jobs) > 0 {
			own = knowledge.OwnKey(id, k.Kind, k.Jobs[0].Name)
		}
		into := knowledge.KeyOf(own)
		if into == id {
			continue
		}
		sum := sums[into]
		if sum == nil {
			sum = new(*cmp.Or(c.seen[into], new(snapshot.Key)))
			sum.Jobs, sum.Endpoints = slices.Clip(sum.Jobs), slices.Clip(sum.Endpoints)
			sums[into] = sum
		}
		sum.Throttled += k.Throttled
		sum.ThrottledBy = slices.Concat(sum.ThrottledBy, k.ThrottledBy)
		sum.Jobs = append(sum.Jobs, k.Jobs...)
		sum.Endpoints = append(sum.Endpoints, k.Endpoints...)
		delete(c.seen, id)
	}
	maps.Copy(c.seen, sums)
}

// appendRises compares a key's rows with those before, among which a name may come twice.
func appendRises(rises []rowRise, key keyLabels, before, after []snapshot.Row) []rowRise {
	if len(before) > 0 && len(after) == len(before) && &before[0] == &after[0] {
		return rises
	}
	earlier := make(map[string]rowCounts, len(before))
	for i := range before {
		sum := earlier[before[i].Name]
		sum.add(countsOf(&before[i].Stats))
		earlier[before[i].Name] = sum
	}
	for i := range after {
		was := earlier[after[i].Name]
		rise := was.riseTo(&after[i].Stats)
		if rise.calls(anyStatus) > 0 || rise.noResponse > 0 || rise.busy > 0 || rise.waited > 0 {
			rises = append(rises, rowRise{rowLabels{key, valid(after[i].Name)}, rise})
		}
	}
	return rises
}

// appendRefusals shares a key's new refusals among the limits whose counts rose. Earlier refusals that have only now
// been put down to a limit are not new.
func appendRefusals(rises []rowRise, key keyLabels, before, after *snapshot.Key) []rowRise {
	left := after.Throttled - before.Throttled
	for _, cause := range after.ThrottledBy {
		for _, earlier := range before.ThrottledBy {
			if earlier.Limit == cause.Limit {
				cause.Count -= earlier.Count
			}
		}
		if n := min(cause.Count, left); n > 0 {
			refusals := []snapshot.StatusCount{{Status: 429, Class: call.Throttled, Count: n}}
			rises = append(rises, rowRise{rowLabels{key, valid(cause.Limit)}, &rowCounts{statuses: refusals}})
			left -= n
		}
	}
	return rises
}

func (t *rowTable) update(rises []rowRise, keys map[keyLabels]bool, needs map[keyLabels]need, now time.Time) {
	var claims []claim[rowLabels]
	ask := func(id rowLabels, refused bool, rose time.Time) {
		n := min(needs[id.keyLabels], needSince(rose, now))
		if refused {
			n = needs[id.keyLabels]
		}
		if keys[id.keyLabels] && id.name != snapshot.Overflow {
			claims = append(claims, claim[rowLabels]{id, n, t.listed[id], rose})
		}
	}
	for _, rise := range rises {
		ask(rise.id, rise.calls(isThrottled) > 0, now)
	}
	for id := range t.listed {
		ask(id, t.rows[id].calls(isThrottled) > 0, t.rows[id].rose)
	}
	t.listed = choose(claims, maxRows)

	for _, rise := range rises {
		id := rise.id
		if !t.listed[id] {
			id.name = snapshot.Overflow
		}
		if !keys[id.keyLabels] {
			id.keyLabels = overflowKey
		}
		if t.rows[id] == nil {
			// increase() misses a series' first value, so the first 429 must not be one.
			t.rows[id] = &row{rowCounts: rowCounts{statuses: []snapshot.StatusCount{{Status: 429, Class: call.Throttled}}}}
		}
		t.rows[id].add(rise.rowCounts)
		t.rows[id].rose = now
	}
}

// serves says whether a row is on the page.
func (c *counters) serves(t *rowTable, id rowLabels) bool {
	return t.listed[id] || id.name == snapshot.Overflow && (c.keys[id.keyLabels] || id.keyLabels == overflowKey)
}
