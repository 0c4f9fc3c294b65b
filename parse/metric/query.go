package metric

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unique"

	prom "github.com/prometheus/common/model"

	"ratetop/model/call"
	"ratetop/parse/names"
)

// maxQueries caps the families that a server is asked for.
const maxQueries = 100

// A Query is a family to ask a server for.
type Query struct {
	Name      string
	Gauge     bool     // its series are wanted as they are; otherwise, their rise
	Histogram bool     // rises of 0 are wanted too
	By        []string // the labels to keep when rises are summed
	Native    string   // the native histogram whose _count or _sum Name stands for, or empty
}

// A monitoring system counts the queries that it is asked, ours among them.
var monitoring = setOf("prometheus alertmanager thanos cortex mimir loki tempo grafana vm vl vmagent vmalert pushgateway")

// Plan picks the families to query, from a server's label names and the metric names that list finds. list is given
// labels, of which a family must have one, or nil for all.
func (m *Meter) Plan(labels []string, list func(having []string) ([]string, error)) ([]Query, error) {
	m.queried = true
	all, err := list(nil)
	if err != nil {
		return nil, err
	}
	var statuses, withStatus []string
	for _, name := range labels {
		if r, ok := usualLabels.role(name); ok && (r.slot == statusSlot || r.slot == grpcSlot) {
			statuses = append(statuses, name)
		}
	}
	if len(statuses) > 0 {
		withStatus, err = list(statuses)
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(withStatus)

	natives := m.nativeParts(all)
	all = slices.Concat(all, slices.Sorted(maps.Keys(natives)))

	var wanted []string
	subjects := map[string]bool{} // of calls, and of gauges that state a use
	for _, name := range all {
		meanings := m.meaningsOf(name, "")
		if len(meanings) == 0 || len(meanings) == 1 && meanings[0].kind == ignored {
			continue
		}
		s := meanings[len(meanings)-1]
		_, hasStatus := slices.BinarySearch(withStatus, cmp.Or(natives[name], name))
		prefix, _, _ := strings.Cut(name, "_")
		recorded := strings.Contains(name, ":")
		if s.rank != rankMapped && (recorded || monitoring[prefix] || s.needsStatus() && s.labels.usual && !hasStatus) {
			continue
		}
		wanted = append(wanted, name)
		subjects[s.subject] = subjects[s.subject] || s.kind == calls || s.kind == used || s.kind == remaining || s.kind == percent
	}
	last := func(name string) *meaning { meanings := m.meaningsOf(name, ""); return meanings[len(meanings)-1] }
	wanted = slices.DeleteFunc(wanted, func(name string) bool {
		s := last(name)
		return !subjects[s.subject] && s.kind != waits && s.rank != rankMapped
	})
	slices.SortFunc(wanted, func(a, b string) int { return cmp.Or(cmp.Compare(last(a).rank, last(b).rank), cmp.Compare(a, b)) })
	m.health.unasked = max(len(wanted)-maxQueries, 0)

	var queries []Query
	for _, name := range wanted[:min(len(wanted), maxQueries)] {
		k := last(name).kind
		q := Query{Name: name, Gauge: k.gauge(), Histogram: k == waits, Native: natives[name]}
		q.By = slices.DeleteFunc(slices.Clone(labels), func(l string) bool {
			return l != m.opts.KeyLabel && !slices.ContainsFunc(m.meaningsOf(name, ""), func(s *meaning) bool { return s.reads(l) })
		})
		queries = append(queries, q)
	}
	return queries, nil
}

// nativeParts finds the names that may be native histograms of durations, and maps to each the _count and _sum that a
// classic one would have.
func (m *Meter) nativeParts(all []string) map[string]string {
	listed := map[string]bool{}
	for _, name := range all {
		listed[name] = true
	}
	parts := map[string]string{}
	for _, name := range all {
		w := wordsOf(plain(name))
		end := w[max(len(w)-1, 0):]
		if (end.has(unitWords) || end.has(timeWords)) && !listed[name+"_count"] && !listed[name+"_sum"] && len(m.meaningsOf(name, "")) == 0 {
			parts[name+"_count"], parts[name+"_sum"] = name, name
		}
	}
	return parts
}

func (s *meaning) reads(label string) bool {
	_, ok := s.labels.role(label)
	return ok || label == "job" || label == "instance" && !s.server || label == "class" && s.origin == ownOrigin ||
		slices.ContainsFunc(slices.Concat(s.match, s.receiver), func(m matcher) bool { return m.label == label })
}

// ReadRange takes the results of the planned queries, and returns their steps in time order. A counter's values are
// its rise in each step.
func (m *Meter) ReadRange(results prom.Matrix) []*call.Metrics {
	m.queried = true
	m.evict()
	m.health.begin()
	m.page++
	steps := map[prom.Time][]observation{}
	var fresh []replica
	for _, stream := range results {
		m.health.lines++
		name := string(stream.Metric[prom.MetricNameLabel])
		var labels []label
		for l, v := range stream.Metric {
			if l != prom.MetricNameLabel {
				labels = append(labels, label{string(l), string(v)})
			}
		}
		s := m.seriesOf(name, m.meaningsOf(name, ""), labels)
		if s == nil {
			continue
		}
		isNew := s.page == 0
		s.page = m.page
		if s.family == nil {
			continue
		}
		if isNew && s.family.meaning.kind == calls && !s.family.meaning.server && s.caller.Value().Kind >= call.ByUser {
			fresh = append(fresh, replica{s, valueOf(labels, "instance")})
		}
		for _, v := range stream.Values {
			amount := float64(v.Value)
			if !(amount >= 0 && amount <= maxValue) {
				continue
			}
			if s.gauge == nil && s.family.meaning.kind != duration {
				amount = math.Round(amount)
			}
			steps[v.Timestamp] = append(steps[v.Timestamp], observation{s, amount})
		}
	}
	m.nameReplicas(fresh)

	all := make([]*call.Metrics, 0, len(steps))
	for _, at := range slices.Sorted(maps.Keys(steps)) {
		all = append(all, m.metrics(steps[at], call.InstantOf(at.Time())))
	}
	return all
}

// A replica is a series of calls from one instance of a job.
type replica struct {
	*series
	instance string
}

// replicas holds the name that each instance of a caller goes by.
type replicas map[unique.Handle[call.Caller]]map[string]unique.Handle[call.Caller]

// nameReplicas makes each instance a job of its own where several use one key, since they compete for it as any two
// jobs do. One that had the key to itself at first keeps its name.
func (m *Meter) nameReplicas(fresh []replica) {
	if m.replicas == nil {
		m.replicas = replicas{}
	}
	var unnamed unique.Handle[call.Caller]
	for _, r := range fresh {
		if m.replicas[r.caller] == nil {
			m.replicas[r.caller] = map[string]unique.Handle[call.Caller]{}
		}
		if _, ok := m.replicas[r.caller][r.instance]; !ok {
			m.replicas[r.caller][r.instance] = unnamed
		}
	}
	for _, r := range fresh {
		instances := m.replicas[r.caller]
		if instances[r.instance] == unnamed {
			c := r.caller.Value()
			if len(instances) > 1 {
				c.Job, c.JobGuessed = m.callerOf(Who{Who: names.Who{Job: c.Job + "@" + r.instance}}).Value().Job, false
			}
			instances[r.instance] = unique.Make(c)
		}
		r.caller = instances[r.instance]
	}
}
