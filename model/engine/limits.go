package engine

import (
	"cmp"
	"slices"

	"ratetop/model/snapshot"
)

// limitID tells which keys' limits are one. Fits to one limit differ a little, so a learned one goes by its name alone.
type limitID struct {
	provider    *Provider
	name, model string
	size        float64
}

// limitRows lists each limit once, the most refusals first.
func (e *Engine) limitRows() (rows []snapshot.Limit) {
	places := map[limitID]int{}
	var mostRefused []int64 // by any one key, for each row
	for _, arrived := range e.keyList {
		k := &arrived.ordered
		if !arrived.counted {
			continue
		}
		for own := range k.Summaries {
			id := limitID{provider: k.Provider, name: own.Name, model: own.Model}
			if own.Learned == nil {
				id.size = own.Capacity
			}
			i, known := places[id]
			if !known {
				i, places[id] = len(rows), len(rows)
				rows = append(rows, snapshot.Limit{Limit: own.Limit, Provider: k.Provider.Name, Model: own.Model, Learned: own.Learned})
				mostRefused = append(mostRefused, 0)
			}
			row := &rows[i]
			if own.Capacity > 0 && own.Throttled > mostRefused[i] {
				row.Limit, row.Learned, mostRefused[i] = own.Limit, own.Learned, own.Throttled
			}
			row.PeakDemand = max(row.PeakDemand, own.PeakDemand)
			addEffect(row, snapshot.LimitKey{KeyID: k.KeyID, Effect: own.Effect})
		}
	}
	for i := range rows {
		slices.SortStableFunc(rows[i].Keys, func(a, b snapshot.LimitKey) int { return compareEffects(a.Effect, b.Effect) })
	}
	slices.SortStableFunc(rows, func(a, b snapshot.Limit) int { return compareEffects(a.Effect, b.Effect) })
	return rows
}

func addEffect(row *snapshot.Limit, on snapshot.LimitKey) {
	row.Add(on.Effect)
	switch last := len(row.Keys) - 1; {
	case on.Effect == snapshot.Effect{}:
	case last >= 0 && row.Keys[last].KeyID == on.KeyID:
		row.Keys[last].Add(on.Effect)
	default:
		row.Keys = append(row.Keys, on)
	}
}

func compareEffects(a, b snapshot.Effect) int {
	return cmp.Or(cmp.Compare(b.Throttled, a.Throttled), cmp.Compare(b.WouldRefuse, a.WouldRefuse), cmp.Compare(b.Delayed, a.Delayed))
}
