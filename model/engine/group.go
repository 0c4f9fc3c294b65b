package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// togetherWithin is the longest gap between two keys' parts in one event.
const togetherWithin = 5 * time.Minute

// groups tells each cause once, the worst first.
func (r *ranking) groups() []snapshot.Group {
	var causes []int32
	byCause := make([][]*member, len(r.causes))
	for _, s := range r.subjects {
		for i := range s.members {
			m := &s.members[i]
			if byCause[m.cause] == nil {
				causes = append(causes, m.cause)
			}
			byCause[m.cause] = append(byCause[m.cause], m)
		}
	}
	type ranked struct {
		snapshot.Group
		harm int64
	}
	var all []ranked
	for _, cause := range causes {
		for _, together := range splitByTime(byCause[cause]) {
			g := ranked{Group: r.sumUp(together)}
			for _, m := range together {
				g.harm += m.harm
			}
			all = append(all, g)
		}
	}
	// What refuses calls now comes first. A standing risk, such as a shared key, is always active.
	urgency := func(g *ranked) snapshot.Severity {
		if g.Active && g.harm > 0 {
			return g.Severity
		}
		return 0
	}
	slices.SortStableFunc(all, func(a, b ranked) int {
		return cmp.Or(cmp.Compare(urgency(&b), urgency(&a)), cmp.Compare(b.Severity, a.Severity), cmp.Compare(b.harm, a.harm))
	})
	groups := make([]snapshot.Group, len(all))
	for i := range all {
		groups[i] = all[i].Group
	}
	return groups
}

// splitByTime keeps findings about an event together only where their times overlap.
func splitByTime(members []*member) (parts [][]*member) {
	if !members[0].event || len(members) == 1 {
		return [][]*member{members}
	}
	slices.SortStableFunc(members, func(a, b *member) int { return cmp.Compare(a.first, b.first) })
	from, until := 0, members[0].last
	for i, m := range members {
		if m.first.Sub(until) > togetherWithin {
			parts, from = append(parts, members[from:i]), i
		}
		until = max(until, m.last)
	}
	return append(parts, members[from:])
}

func (r *ranking) sumUp(members []*member) snapshot.Group {
	slices.SortStableFunc(members, func(a, b *member) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), cmp.Compare(b.harm, a.harm), cmp.Compare(b.count, a.count))
	})
	g := snapshot.Group{Finding: *r.finding(members[0])}
	g.Count, g.Keys = 0, nil
	var lost int64
	var first, last call.Instant
	for _, m := range members {
		if m.listed != nil {
			g.Members = append(g.Members, m.listed)
		}
		if m.of.key != nil {
			g.Keys = append(g.Keys, m.of.key.ordered.Name)
		} else {
			g.Keys = append(g.Keys, r.finding(m).Keys...)
		}
		g.Count += m.count
		lost += m.lost
		g.Active = g.Active || m.active
		first, last = min(cmp.Or(first, m.first), cmp.Or(m.first, first)), max(last, m.last)
	}
	g.First, g.Last = first.Time(), last.Time()
	if len(members) == 1 {
		return g
	}
	g.Key, g.Provider = call.KeyID{}, ""
	keys := firstNames(g.Keys, "more key")
	if lost > 0 {
		keys = message.New("%s, with %s refused and %s lost in all", keys, message.Count(g.Count, "call"), message.Count(lost, "request"))
	}
	g.Summary = message.New("On %s; the worst: %s", keys, g.Summary)
	return g
}

// firstNames lists a few names, and counts the rest.
func firstNames(names []string, more message.Noun) message.Arg {
	const named = 3
	if len(names) <= named+1 {
		return message.Names(names)
	}
	return message.New("%s and %s", message.Name(strings.Join(names[:named], ", ")), message.Count(len(names)-named, more))
}
