package engine_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/engine"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

func TestKeysAreRankedByStateAndRowsByRefusals(t *testing.T) {
	r := fresh().send(reply{key: "b", host: "2"}, reply{key: "b", host: "1"}, reply{key: "a", host: "3"}).repeat(3, reply{key: "auth", status: 401})
	r.send(reply{key: "once", status: 429}, reply{key: "long", status: 429, wait: 60}).repeat(2, reply{key: "twice", status: 429})
	var keys []string
	for _, k := range r.Snapshot(0).Keys {
		keys = append(keys, k.Name+k.Host)
	}
	if got := fmt.Sprint(keys); got != "[long twice once auth a3 b1 b2]" {
		t.Error(got)
	}

	r = fresh()
	for _, name := range strings.Fields("b a busy busy") {
		r.send(reply{job: name, endpoint: name})
	}
	s := r.send(reply{job: "refused", endpoint: "refused", status: 429}).Snapshot(0)
	for i, want := range strings.Fields("refused busy a b") {
		if k := s.Keys[0]; s.Jobs[i].Name != want || s.Endpoints[i].Name != want || k.Jobs[i].Name != want || k.Endpoints[i].Name != want {
			t.Errorf("row %d is not %s everywhere: %+v", i, want, s)
		}
	}
	if j := fresh().send(ok(0), ok(0), reply{key: "b"}).Snapshot(0).Jobs[0]; j.Calls != 3 || j.Keys != 2 {
		t.Errorf("a job on two keys: %+v", j)
	}
}

func TestEarlierSnapshotsLeaveNoMarkOnALaterOne(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var replies []reply
	live := fresh()
	for i := range 150 {
		next := reply{
			at: float64(i), key: fmt.Sprint(rng.IntN(2)), job: fmt.Sprint(rng.IntN(1 + i/50)), endpoint: fmt.Sprint("GET /", rng.IntN(14)),
			status: []call.Status{200, 200, 429}[rng.IntN(3)], provider: shop,
		}
		replies = append(replies, next)
		if got := live.send(next).Snapshot(0); i%10 == 9 && !reflect.DeepEqual(got, fresh().send(replies...).Snapshot(0)) {
			t.Fatalf("after %d calls: %+v", i+1, got)
		}
	}
}

func TestAViewIsMadeAnewWhileTimeCanChangeIt(t *testing.T) {
	hourly := call.Limit{Name: "hourly", Capacity: 100, Window: time.Hour}
	kept := func(r *run, then, now float64) bool { return r.key(then) == r.key(now) }
	shared := fresh().send(ok(0))
	shared.findings["k"] = []engine.Finding{{Finding: snapshot.Finding{Last: epoch.Time()}, Shared: true, ActiveUntil: at(800).Time()}}
	cases[bool]{
		"the same moment":      {kept(fresh().send(ok(0)), 1, 1), true},
		"a later one":          {kept(fresh().send(ok(0)), 1, 2), false},
		"a stale key":          {kept(fresh().send(ok(0).says(bucket, 9)), 700, 900), true},
		"an earlier moment":    {kept(fresh().send(ok(0)), 700, 1), false},
		"a limit still in use": {kept(fresh().send(ok(0).says(hourly, 1)), 700, 900), false},
		"shared while active":  {shared.key(799).Shared, true},
		"and no longer":        {shared.key(800).Shared, false},
	}.check(t)
	shared.findings["k"] = nil
	stays := len(shared.Snapshot(at(700)).Findings)
	shared.Keys()[0].Rejudge()
	if left := len(shared.Snapshot(at(700)).Findings); stays != 1 || left != 0 {
		t.Errorf("%d findings before the key is judged again, and %d after", stays, left)
	}
}

// found is a finding that is past by the time 1000. Its summary is its rule's name.
func found(rule string, severity snapshot.Severity, count int64, edits ...func(*engine.Finding)) engine.Finding {
	f := engine.Finding{ActiveSeverity: severity}
	f.Rule, f.Severity, f.Count, f.Summary = rule, severity, count, message.New("%s", message.Name(rule+"."))
	f.First, f.Last = epoch.Time(), epoch.Time()
	for _, edit := range edits {
		edit(&f)
	}
	return f
}

func active(f *engine.Finding) { f.ActiveUntil = at(1001).Time() }

func harms(n int64) func(*engine.Finding) { return func(f *engine.Finding) { f.Harm = n } }

// judged gives each finding to a key of its own: k0, k1 and so on.
func judged(findings ...engine.Finding) *snapshot.Snapshot {
	r := fresh()
	for i, f := range findings {
		f.Key.Name = fmt.Sprint("k", i)
		r.send(reply{key: f.Key.Name}).findings[f.Key.Name] = []engine.Finding{f}
	}
	return r.Snapshot(at(1000))
}

const info, warning, critical = snapshot.Info, snapshot.Warning, snapshot.Critical

func TestTheOrderOfFindings(t *testing.T) {
	order := func(findings ...engine.Finding) (text string) {
		s := judged(findings...)
		for f := range s.AllFindings() {
			text += f.Rule
		}
		text += " grouped "
		for _, g := range s.Groups {
			text += g.Rule
		}
		return text
	}
	once := func(id string) func(*engine.Finding) { return func(f *engine.Finding) { f.Once = id } }
	cases[string]{
		"the gravest":                  {order(found("a", warning, 9, harms(9)), found("b", critical, 1)), "ba grouped ba"},
		"the most calls, or harm":      {order(found("a", warning, 1, harms(2)), found("b", warning, 2, harms(1))), "ba grouped ab"},
		"a standing risk":              {order(found("a", critical, 1), found("b", warning, 1, active)), "ba grouped ab"},
		"what refuses calls now":       {order(found("a", critical, 1, harms(9)), found("b", warning, 1, active, harms(1))), "ba grouped ba"},
		"not an active note":           {order(found("a", info, 1, active), found("b", warning, 1)), "ba grouped ba"},
		"one of no time is active":     {order(found("a", critical, 1), found("b", warning, 1, func(f *engine.Finding) { f.Last = time.Time{} })), "ba grouped ab"},
		"graver only while active":     {order(found("a", warning, 1), found("b", info, 1, func(f *engine.Finding) { f.ActiveSeverity = critical })), "ab grouped ab"},
		"and then it is":               {order(found("a", warning, 9, active), found("b", info, 1, active, func(f *engine.Finding) { f.ActiveSeverity = critical })), "ba grouped ba"},
		"told once, where it is worst": {order(found("a", info, 1, once("x")), found("b", warning, 1, once("x")), found("c", info, 1, once("y"))), "bc grouped bc"},
	}.check(t)
}

func TestOneCauseIsToldOnce(t *testing.T) {
	told := func(findings ...engine.Finding) string {
		var summaries []string
		for _, g := range judged(findings...).Groups {
			summaries = append(summaries, g.Key.Name+": "+g.Summary.String())
		}
		return strings.Join(summaries, " ")
	}
	a := found("a", warning, 2)
	by := func(jobs ...string) engine.Finding {
		return found("a", warning, 2, func(f *engine.Finding) { f.Jobs = jobs })
	}
	during := func(from, to float64, event bool) engine.Finding {
		return found("a", warning, 2, func(f *engine.Finding) { f.Event, f.First, f.Last = event, at(from).Time(), at(to).Time() })
	}
	const apart, together = "k0: a. k1: a.", ": On k0 and k1; the worst: a."
	cases[string]{
		"the same jobs":          {told(by("x", "y"), by("y", "x")), together},
		"other jobs":             {told(by("x"), by("y")), apart},
		"another cause":          {told(a, found("a", warning, 2, func(f *engine.Finding) { f.Cause = "c" })), apart},
		"events 5 minutes apart": {told(during(0, 10, true), during(310, 320, true)), together},
		"further apart":          {told(during(0, 10, true), during(310.001, 320, true)), apart},
		"within a long one":      {told(during(0, 900, true), during(800, 810, true), during(1, 2, true)), ": On k0, k2 and k1; the worst: a."},
		"a habit at any time":    {told(during(0, 10, false), during(900, 920, false)), together},
		"the most harmed leads":  {told(a, found("a", warning, 1, harms(1))), ": On k1 and k0; the worst: a."},
		"after the gravest":      {told(found("a", critical, 1), found("a", warning, 1, harms(1))), together},
		"four by name":           {told(a, a, a, a), ": On k0, k1, k2 and k3; the worst: a."},
		"five":                   {told(a, a, a, a, a), ": On k0, k1, k2 and 2 more keys; the worst: a."},
		"with losses":            {told(a, found("a", warning, 1, func(f *engine.Finding) { f.Lost = 1 })), ": On k0 and k1, with 3 calls refused and 1 request lost in all; the worst: a."},
	}.check(t)

	g := judged(during(5, 6, false), during(1, 9, false), found("a", warning, 1, active, func(f *engine.Finding) { f.First = time.Time{} })).Groups[0]
	if !g.Active || g.Count != 5 || len(g.Members) != 3 || !g.First.Equal(at(1).Time()) || !g.Last.Equal(at(9).Time()) {
		t.Errorf("%+v", g)
	}
	r := fresh().send(reply{provider: shop})
	r.findings["shop"] = []engine.Finding{found("a", warning, 1, func(f *engine.Finding) { f.Keys = []string{"x"} })}
	if groups := r.Snapshot(0).Groups; len(groups) != 1 || fmt.Sprint(groups[0].Keys) != "[x]" {
		t.Errorf("of a provider: %+v", groups)
	}
}

func TestEvidenceIsWholeUnlessTheSnapshotIsBrief(t *testing.T) {
	for brief, want := range map[bool]string{false: "2 429 1", true: "2 0 0"} {
		r := start(engine.Options{Brief: brief}).send(ok(0))
		q := r.last.Quote()
		if q != r.last.Quote() {
			t.Errorf("the first quote is %+v", q)
		}
		r.send(refused(1, 0).says(bucket, 40)).last.QuoteInto(q)
		r.findings["k"] = []engine.Finding{{Quotes: []*engine.Quote{q}}}
		r.Snapshot(0)
		evidence := r.Snapshot(0).Findings[0].Evidence
		if got := fmt.Sprint(evidence[0].Line, evidence[0].Status, len(evidence[0].Limits)); got != want || len(evidence) != 1 {
			t.Errorf("brief %v: %s, want %s", brief, got, want)
		}
	}
}

func TestABriefSnapshotListsTheWorstAndYieldsAll(t *testing.T) {
	snap := func(keys int, brief bool) *snapshot.Snapshot {
		joined := &call.Knowledge{SameKey: map[call.KeyID]call.KeyID{{Name: "twin"}: {Name: "0151"}}}
		r := start(engine.Options{Brief: brief, Knowledge: joined})
		for i := range keys {
			name := fmt.Sprintf("%04d", i)
			r.send(reply{key: name}).findings[name] = []engine.Finding{found(fmt.Sprint(i/150), info, 1, active, func(f *engine.Finding) { f.Shared = i%2 == 0 })}
		}
		if keys > 151 {
			r.send(reply{key: "0150", status: 401}, reply{key: "twin", byCredential: true})
		}
		return r.Snapshot(0)
	}
	// Past 100 keys it lists the first, and here one with a failure and one with two credentials.
	for keys, listed := range map[int]int{100: 100, 101: 100, 200: 102, 2001: 102} {
		brief, full := snap(keys, true), snap(keys, false)
		if len(brief.Keys) != listed || len(brief.Findings) != 100 || brief.KeyCount() != keys || len(full.Keys) != keys || len(brief.Groups) != len(full.Groups) {
			t.Errorf("of %d keys, %d are listed, with %d findings", keys, len(brief.Keys), len(brief.Findings))
		}
		var sameKeys, sameFindings int
		for k := range brief.AllKeys() {
			if reflect.DeepEqual(k, full.Keys[sameKeys]) {
				sameKeys++
			}
		}
		for f := range brief.AllFindings() {
			if reflect.DeepEqual(*f, full.Findings[sameFindings]) {
				sameFindings++
			}
		}
		if sameKeys != keys || sameFindings != keys {
			t.Errorf("of %d, %d keys and %d findings are as in a full snapshot", keys, sameKeys, sameFindings)
		}
	}
}
