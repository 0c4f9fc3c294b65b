package compare

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// replies counts calls by status. Status 0 is no response.
type replies map[call.Status]int64

func job(name string, r replies) snapshot.Job {
	j := snapshot.Job{Row: snapshot.Row{Name: name}}
	add(&j.Stats, r)
	return j
}

func add(s *snapshot.Stats, r replies) {
	s.Lost, s.Retried = call.Unknown, call.Unknown
	s.Throttled += r[429]
	s.NoResponse += r[0]
	for status, n := range r {
		if status != 0 {
			s.Calls += n
			s.Status = append(s.Status, snapshot.StatusCount{Count: n, Status: status, Class: status.Class()})
		}
	}
}

func input(span time.Duration, jobs map[string]replies) *snapshot.Snapshot {
	start := time.Unix(1_790_000_000, 0)
	s := &snapshot.Snapshot{From: start, To: start.Add(span), Keys: []*snapshot.Key{{KeyID: call.KeyID{Name: "shop"}}}}
	for name, r := range jobs {
		s.Jobs = append(s.Jobs, job(name, r))
		add(&s.Total, r)
	}
	return s
}

func over(span time.Duration, r replies) *snapshot.Snapshot {
	return input(span, map[string]replies{"sync": r})
}

func hour(r replies) *snapshot.Snapshot { return over(time.Hour, r) }

// losing has 1,000 requests, of which some were lost, and some retries besides.
func losing(lost, retried int64) *snapshot.Snapshot {
	s := hour(replies{200: 700 + retried*7/10, 429: 300 + retried*3/10})
	s.Total.Lost, s.Total.Retried = lost, retried
	s.Jobs[0].Stats = s.Total
	return s
}

func TestAJobWhoseCallsNowFailIsWorse(t *testing.T) {
	for _, status := range []call.Status{0, 4, 5, 400, 401, 403, 404, 500, 502, 503, 504} {
		for _, before := range []replies{{200: 540, 429: 60}, {200: 100, 429: 500}, {200: 600}} {
			for _, after := range []replies{{status: 600}, {status: 30}, {status: 400, 200: 200}} {
				if r, err := Of(hour(before), hour(after), Options{}); err != nil || r.Verdict != Worse || r.Jobs[0].Verdict != Worse {
					t.Errorf("%v, then %v: %s, %v", before, after, r.Verdict, err)
				}
			}
		}
	}
}

func TestAJobIsJudgedByTheWorkThatGotThrough(t *testing.T) {
	usual := hour(replies{200: 540, 429: 60})
	for name, c := range map[string]struct {
		before, after *snapshot.Snapshot
		want          Verdict
	}{
		"no more refusals":                 {usual, hour(replies{200: 600}), Better},
		"ten times the traffic":            {usual, hour(replies{200: 5400, 429: 600}), Same},
		"redirects and upgrades":           {usual, hour(replies{302: 150, 3: 150, 101: 150, 1: 150}), Better},
		"under 3 standard errors":          {usual, hour(replies{200: 507, 429: 93}), Same},
		"over 3 standard errors":           {usual, hour(replies{200: 504, 429: 96}), Worse},
		"significant but small":            {hour(replies{200: 90_000, 429: 10_000}), hour(replies{200: 87_600, 429: 12_400}), Same},
		"just large enough":                {hour(replies{200: 90_000, 429: 10_000}), hour(replies{200: 87_400, 429: 12_600}), Worse},
		"from little through to less":      {hour(replies{200: 100, 429: 900}), hour(replies{200: 10, 429: 990}), Worse},
		"no more failures":                 {hour(replies{200: 300, 500: 300}), hour(replies{200: 600}), Better},
		"a few failures in place of 429s":  {hour(replies{200: 950, 429: 50}), hour(replies{200: 950, 502: 50}), Same},
		"far fewer 429s, and 9.9% failing": {hour(replies{200: 500, 429: 500}), hour(replies{200: 901, 502: 99}), Better},
		"far fewer 429s, and 10% failing":  {hour(replies{200: 500, 429: 500}), hour(replies{200: 900, 502: 100}), Worse},
		"the usual 404s, and no 429s":      {hour(replies{200: 350, 404: 150, 429: 500}), hour(replies{200: 700, 404: 300}), Better},
		"a few 429s end among many 404s":   {hour(replies{200: 580, 404: 390, 429: 30}), hour(replies{200: 600, 404: 400}), Better},
		"a few 429s start among many 404s": {hour(replies{200: 600, 404: 400}), hour(replies{200: 580, 404: 390, 429: 30}), Worse},
		"more lost requests":               {losing(0, 0), losing(50, 0), Worse},
		"as many lost, with fewer retries": {losing(100, 3000), losing(100, 0), Same},
		"losses were not known":            {losing(call.Unknown, 0), losing(50, 0), Same},

		"errors only, 100 times as many":       {hour(replies{429: 5}), hour(replies{429: 500}), Worse},
		"errors only, in a far longer burst":   {over(time.Second, replies{429: 5}), over(100*time.Second, replies{429: 500}), Worse},
		"errors only, far fewer":               {hour(replies{429: 500}), hour(replies{429: 5}), Better},
		"errors only, about as many":           {hour(replies{429: 50}), hour(replies{429: 70}), Same},
		"errors only, a day against an hour":   {hour(replies{429: 10}), over(24*time.Hour, replies{429: 240}), Unknown},
		"errors only, 10 minutes against 13":   {over(time.Minute, replies{429: 10_000}), over(13*time.Minute, replies{429: 10_000}), Unknown},
		"errors only, 10 minutes against 12":   {over(time.Minute, replies{429: 10_000}), over(12*time.Minute, replies{429: 10_000}), Same},
		"errors only, 502s in place of 429s":   {hour(replies{429: 500}), hour(replies{502: 500}), Worse},
		"errors only, fewer but of a new kind": {hour(replies{429: 500}), hour(replies{502: 50}), Unknown},
		"every call is now refused":            {usual, hour(replies{429: 600}), Worse},
		"successes may no longer be logged":    {usual, hour(replies{429: 60}), Unknown},
		"successes may not have been logged":   {hour(replies{429: 60}), usual, Unknown},
		"every call was refused":               {hour(replies{429: 600}), usual, Better},
	} {
		r, err := Of(c.before, c.after, Options{})
		if err != nil || r.Verdict != c.want || r.Jobs[0].Verdict != c.want {
			t.Errorf("%s: got %s and for the job %s, want %s (%v)", name, r.Verdict, r.Jobs[0].Verdict, c.want, err)
		}
	}
}

func TestTheWholeTakesTheGravestVerdict(t *testing.T) {
	type jobs = map[string]replies
	calm, refused, errorsOnly := replies{200: 600}, replies{200: 540, 429: 60}, replies{429: 60}
	for name, c := range map[string]struct {
		before, after jobs
		want          string
	}{
		"one worse, one better":   {jobs{"a": refused, "b": calm}, jobs{"a": calm, "b": refused}, "worse: b worse, a better"},
		"one unknown, one better": {jobs{"a": refused, "b": refused}, jobs{"a": calm, "b": errorsOnly}, "unknown: b unknown?, a better"},
		"one better":              {jobs{"a": calm, "b": refused}, jobs{"a": calm, "b": calm}, "better: b better, a same"},
		"a new job is refused":    {jobs{"a": calm, "c": calm}, jobs{"a": calm, "b": refused}, "worse: b new, c gone, a same"},
		"a renamed job":           {jobs{"a": refused}, jobs{"b": errorsOnly}, "unknown: b new, a gone"},
		"less traffic beside a log of errors": {
			jobs{"a": {200: 6000}, "b": errorsOnly}, jobs{"b": errorsOnly, "c": calm}, "same: c new, a gone, b same?",
		},
	} {
		r, err := Of(input(time.Hour, c.before), input(time.Hour, c.after), Options{})
		var parts []string
		for _, j := range r.Jobs {
			part := fmt.Sprint(j.Name, " ", j.Verdict)
			if j.MayLackSuccesses() {
				part += "?"
			}
			parts = append(parts, part)
		}
		if got := fmt.Sprint(r.Verdict, ": ", strings.Join(parts, ", ")); err != nil || got != c.want {
			t.Errorf("%s: got %s, want %s (%v)", name, got, c.want, err)
		}
	}
}

func TestSidesThatCannotBeComparedAreAnError(t *testing.T) {
	some := hour(replies{200: 1})
	stranger := input(time.Hour, map[string]replies{"other": {200: 1}})
	stranger.Keys = nil
	for want, pair := range map[string][2]*snapshot.Snapshot{
		"no call before": {hour(nil), some}, "no call after": {some, hour(nil)}, "no key and no job in common": {some, stranger},
	} {
		if _, err := Of(pair[0], pair[1], Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	stranger.Jobs[0].Name = "sync"
	if _, err := Of(some, stranger, Options{}); err != nil {
		t.Errorf("one job on another key: %v", err)
	}
}

func TestAGroupIsGoneOnlyWhenNothingLikeItRemains(t *testing.T) {
	group := func(rule, jobs, keys string) snapshot.Group {
		return snapshot.Group{Finding: snapshot.Finding{Rule: rule, Jobs: strings.Fields(jobs), Keys: strings.Fields(keys)}}
	}
	for name, c := range map[string]struct {
		before, after snapshot.Group
		gone, new     int
	}{
		"a job in common":        {group("burst", "a b", "k"), group("burst", "b c", "l"), 0, 0},
		"another job":            {group("burst", "a", "k"), group("burst", "b", "k"), 1, 1},
		"a job against none":     {group("burst", "a", "k"), group("burst", "", "k"), 1, 1},
		"another rule":           {group("burst", "a", "k"), group("no-jitter", "a", "k"), 1, 1},
		"half of the keys":       {group("throttled", "", "k l"), group("throttled", "", "k"), 0, 0},
		"under half of the keys": {group("throttled", "", "k l m n o"), group("throttled", "", "k l"), 1, 0},
	} {
		before, after := hour(replies{200: 1}), hour(replies{200: 1})
		before.Groups, after.Groups = []snapshot.Group{c.before}, []snapshot.Group{c.after}
		if r, err := Of(before, after, Options{}); err != nil || len(r.Gone) != c.gone || len(r.New) != c.new {
			t.Errorf("%s: %d gone and %d new, want %d and %d (%v)", name, len(r.Gone), len(r.New), c.gone, c.new, err)
		}
	}
}
