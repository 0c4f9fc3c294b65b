package watch

import (
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const (
	// forecastHolds is how long a forecast must stand before it is told. A quota that fills sooner is told as a block.
	forecastHolds = 10 * time.Second
	// forecastMemory is how long a forecast must have been gone before its like is told again. It covers an hourly job.
	forecastMemory = 2 * time.Hour
)

// A forecast is a quota that one job is about to use up, on one key or many.
type forecast struct {
	cause       cause
	since, last time.Time
	told        bool
	keys        []*snapshot.Key // in the latest snapshot
}

// followQuotas tells of each quota that will run out, unless its key is in an incident already.
func (w *Watcher) followQuotas(v *view) (events []Event) {
	// An old log's last forecast is no news, until the log goes on.
	if v.Mode != snapshot.LiveMode && (w.previous == nil || w.previous.Now.Equal(v.Now)) {
		return nil
	}
	for _, k := range v.Keys {
		if k.State != snapshot.NearLimit {
			continue
		}
		f, g := v.findings[subject{rule: nearLimit, key: k.KeyID}], runningOut(k)
		if f == nil || !f.Active || g == nil {
			continue
		}
		fc := w.forecastOf(cause{nearLimit, k.Provider, g.Name, mainSpender(k, g)}, v.now)
		fc.last = v.now
		if s := w.spells[subject{rule: throttled, key: k.KeyID}]; s == nil || s.incident == nil {
			fc.keys = append(fc.keys, k)
		}
	}
	w.forecasts = slices.DeleteFunc(w.forecasts, func(fc *forecast) bool {
		if !fc.told && len(fc.keys) > 0 && v.now.Sub(fc.since) >= forecastHolds {
			fc.told = true
			events = append(events, w.runsOut(fc, v))
		}
		fc.keys = nil
		gone := v.now.Sub(fc.last)
		return gone > forecastMemory || !fc.told && gone > forecastHolds
	})
	return events
}

func (w *Watcher) forecastOf(c cause, now time.Time) *forecast {
	if i := slices.IndexFunc(w.forecasts, func(fc *forecast) bool { return fc.cause.matches(c) }); i >= 0 {
		return w.forecasts[i]
	}
	fc := &forecast{cause: c, since: now}
	w.forecasts = append(w.forecasts, fc)
	return fc
}

// runningOut returns the key's quota that will be full first, or nil.
func runningOut(k *snapshot.Key) (first *snapshot.Gauge) {
	for i := range k.Limits {
		g := &k.Limits[i]
		if g.Track() != call.BucketTrack && g.Basis != snapshot.NoBasis && g.FullIn > 0 && (first == nil || g.FullIn < first.FullIn) {
			first = g
		}
	}
	return first
}

// mainSpender names the job that has spent most of a limit, or none if that is unknown.
func mainSpender(k *snapshot.Key, g *snapshot.Gauge) (job []string) {
	var most float64
	for i := range k.Jobs {
		if share := k.Share(&k.Jobs[i], g); share > most {
			job, most = []string{k.Jobs[i].Name}, share
		}
	}
	return job
}
