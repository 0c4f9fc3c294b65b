package export

import (
	"slices"
	"strings"
	"time"

	"ratetop/model"
)

// Caps on the rows that get series of their own. Throttled ones may pass each cap by as much again.
const (
	maxKeys = 500
	maxRows = 2_500 // of jobs, and of endpoints
)

// A ledger keeps the counters that are served. It adds each row's growth to the row's own account, or to an overflow
// account while there is no room, so no counter falls when a row is given its own.
type ledger struct {
	keys            map[keyLabels]bool // those with series of their own
	seen            map[model.KeyID]*model.Key
	jobs, endpoints book
}

type keyLabels struct{ key, host string }

type rowLabels struct {
	keyLabels
	name string
}

type book struct {
	accounts map[rowLabels]*account
	own      int
}

type account struct {
	statuses   []model.StatusCount
	noResponse int64
	busy       time.Duration
	waits      []model.WaitBin
	waited     time.Duration
}

func newLedger() *ledger {
	return &ledger{
		keys: map[keyLabels]bool{}, seen: map[model.KeyID]*model.Key{},
		jobs: book{accounts: map[rowLabels]*account{}}, endpoints: book{accounts: map[rowLabels]*account{}},
	}
}

func valid(s string) string { return strings.ToValidUTF8(s, "?") }

func labelsOf(id model.KeyID) keyLabels {
	if id.Pool != "" {
		id.Name += " (" + id.Pool + ")"
	}
	return keyLabels{valid(id.Name), valid(id.Host)}
}

func room(used, limit int, urgent bool) bool { return used < limit || urgent && used < 2*limit }

// post takes a key as the latest snapshot has it.
func (l *ledger) post(k *model.Key) {
	before := l.seen[k.KeyID]
	if before == k {
		return
	}
	if before == nil {
		before = new(model.Key)
	}
	l.seen[k.KeyID] = k
	labels := labelsOf(k.KeyID)
	if !l.keys[labels] && room(len(l.keys), maxKeys, k.Throttled > before.Throttled || k.State == model.NearLimit) {
		l.keys[labels] = true
	}
	if !l.keys[labels] {
		labels = keyLabels{key: model.Overflow}
	}
	l.jobs.post(labels, before.Jobs, k.Jobs)
	l.endpoints.post(labels, before.Endpoints, k.Endpoints)
}

func (b *book) post(key keyLabels, before, after []model.Row) {
	if len(before) > 0 && len(after) == len(before) && &before[0] == &after[0] {
		return
	}
	earlier := make(map[string]model.Stats, len(before))
	for _, row := range before {
		earlier[row.Name] = row.Stats
	}
	for _, row := range after {
		was, id := earlier[row.Name], rowLabels{key, valid(row.Name)}
		if b.accounts[id] == nil {
			if key.key != model.Overflow && room(b.own, maxRows, row.Throttled > was.Throttled) {
				b.own++
			} else {
				id.name = model.Overflow
			}
		}
		if b.accounts[id] == nil {
			// increase() misses a series' first value, so the first 429 must not be one.
			b.accounts[id] = &account{statuses: []model.StatusCount{{Status: 429, Class: model.Throttled}}}
		}
		b.accounts[id].add(&was, &row.Stats)
	}
}

func (a *account) add(was, is *model.Stats) {
	a.noResponse += max(is.NoResponse-was.NoResponse, 0)
	a.busy += max(is.Busy-was.Busy, 0)
	for _, now := range is.Status {
		same := func(s model.StatusCount) bool { return s.Status == now.Status && s.Class == now.Class }
		if i := slices.IndexFunc(was.Status, same); i >= 0 {
			now.Count = max(now.Count-was.Status[i].Count, 0)
		}
		if i := slices.IndexFunc(a.statuses, same); i >= 0 {
			a.statuses[i].Count += now.Count
		} else {
			a.statuses = append(a.statuses, now)
		}
	}
	if is.Waits == nil {
		return
	}
	for i, bin := range is.Waits.Histogram {
		if was.Waits != nil && i < len(was.Waits.Histogram) {
			bin.Count = max(bin.Count-was.Waits.Histogram[i].Count, 0)
		}
		if i == len(a.waits) {
			a.waits = append(a.waits, model.WaitBin{UpTo: bin.UpTo})
		}
		a.waits[i].Count += bin.Count
		longest := is.Waits.Max
		if bin.UpTo != model.Unknown {
			longest = min(longest, bin.UpTo)
		}
		a.waited += longest * time.Duration(bin.Count)
	}
}
