package scope_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/sources/sim"
	. "ratetop/sources/simtest"
)

const ms = time.Millisecond

var oneMall = sim.Server{Mall: "m"}

// holding gives a job the nth token. Its Key still says whose limits the server counts it against.
func holding(n int, j sim.Job) sim.Job {
	j.Token = fmt.Sprintf("Example%016x", n+1)
	return j
}

// credentialCounts lists how many credentials each key has, in rising order.
func credentialCounts(s *snapshot.Snapshot) (counts []int) {
	for _, k := range s.Keys {
		counts = append(counts, max(len(k.Credentials), 1))
	}
	slices.Sort(counts)
	return counts
}

func found(s *snapshot.Snapshot, rule string) bool {
	return slices.ContainsFunc(s.Findings, func(f snapshot.Finding) bool { return f.Rule == rule })
}

var (
	steady   = With(Fast, func(j *sim.Job) { j.Gap, j.Items = 450*ms, 70 })
	twoOfOne = Jobs(holding(0, steady), holding(1, Named("b", steady)))
)

func TestTokensOfOneBucketAreOneKey(t *testing.T) {
	filling := With(Fast, func(j *sim.Job) { j.Gap, j.Items = 150*ms, 16 }) // it ends after 4.3 s, give or take 0.4
	workers := With(Fast, func(j *sim.Job) { j.Workers, j.Gap, j.Items, j.Every, j.Runs = 3, 600*ms, 40, time.Minute, 4 })
	goingOn := With(Fast, func(j *sim.Job) { j.Retry, j.Gap, j.Items = sim.GoOn, 150*ms, 400 })
	var five []sim.Job
	for n := range 5 {
		five = append(five, holding(n, Named(fmt.Sprint("job", n), With(steady, func(j *sim.Job) { j.Gap, j.Items = 1900*ms, 40 }))))
	}
	for _, c := range []struct {
		name   string
		jobs   []sim.Job
		want   []int
		hidden bool
	}{
		{name: "two jobs", jobs: twoOfOne, want: []int{2}},
		{name: "five jobs", jobs: five, want: []int{5}},
		{name: "a fast job and a slow one", jobs: Jobs(holding(0, With(steady, func(j *sim.Job) { j.Gap = 250 * ms })), holding(1, Named("b", Calm))), want: []int{2}},
		{name: "pools of workers", jobs: Jobs(holding(0, workers), holding(1, Named("b", workers))), want: []int{2}},
		{name: "a job that joins a full bucket", jobs: Jobs(holding(0, goingOn), holding(1, After(15*time.Second, Named("b", With(goingOn, func(j *sim.Job) { j.Gap = 400 * ms }))))), want: []int{2}},
		{name: "two full buckets, one by a consumer", jobs: Jobs(holding(0, On("l", goingOn)), holding(1, steady), With(Unseen, func(j *sim.Job) { j.Gap = 100 * ms })), want: []int{1, 1}, hidden: true},
		{name: "a refresh", jobs: Jobs(holding(0, With(filling, func(j *sim.Job) { j.Gap, j.Items = 0, 30 })), holding(1, After(4*time.Second, filling))), want: []int{2}},
		{name: "a bucket each, in step", jobs: Jobs(holding(0, Fast), holding(1, On("l", Named("b", Fast)))), want: []int{1, 1}},
		{name: "a bucket each, with workers", jobs: Jobs(holding(0, Pool), holding(1, On("l", Pool))), want: []int{1, 1}},
		{name: "a new token with a new bucket", jobs: Jobs(holding(0, filling), holding(1, On("l", After(5*time.Second, filling)))), want: []int{1, 1}},
		{name: "two of three", jobs: append(Jobs(holding(2, On("l", steady))), twoOfOne...), want: []int{1, 2}},
		{name: "a consumer beside another token", jobs: Jobs(holding(0, Calm), Unseen, holding(1, On("l", Fast))), want: []int{1, 1}, hidden: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			for seed := range uint64(12) {
				log := Vary(c.jobs, oneMall, seed).Log()
				s := EngineOf(t, log, model.Options{}).Snapshot(time.Time{})
				if got := credentialCounts(s); !slices.Equal(got, c.want) || found(s, "hidden-consumer") != c.hidden {
					t.Errorf("seed %d: keys of %v credentials, want %v; hidden-consumer: %v", seed, got, c.want, found(s, "hidden-consumer"))
				}
			}
		})
	}
}

// A windowLog is calls to a server that counts each user's calls by the hour, on the clock.
type windowLog struct {
	lines strings.Builder
	now   time.Duration
	used  map[int]int // by user
}

func (l *windowLog) call(job string, token, user int) {
	l.now += 200 * ms
	l.used[user]++
	fmt.Fprintf(&l.lines, `{"time":%q,"job":%q,"url":"https://api.github.com/user/repos?page=%d","authorization":"Bearer Example%016x","status":200,"duration_ms":90,`+
		`"headers":{"x-ratelimit-limit":"5000","x-ratelimit-remaining":"%d","x-ratelimit-reset":"%d"}}`+"\n",
		Epoch.Add(l.now).Format("2006-01-02T15:04:05.000Z"), job, l.now, token, 5000-l.used[user], Epoch.Add(time.Hour).Unix())
}

func (l *windowLog) snapshot(t *testing.T) *snapshot.Snapshot {
	t.Helper()
	return EngineOf(t, []byte(l.lines.String()), model.Options{}).Snapshot(time.Time{})
}

func TestEachUsersTokensAreFoundAmongMany(t *testing.T) {
	const users = 40
	rng := rand.New(rand.NewPCG(1, 2))
	log := windowLog{used: map[int]int{}}
	for user := range users {
		log.used[user] = rng.IntN(300)
	}
	for range 8000 {
		token := rng.IntN(2 * users)
		log.call("sync", token, token/2)
	}
	s := log.snapshot(t)
	if got := credentialCounts(s); !slices.Equal(got, slices.Repeat([]int{2}, users)) || found(s, "hidden-consumer") {
		t.Errorf("keys of %v credentials; hidden-consumer: %v", got, found(s, "hidden-consumer"))
	}
}

func TestTokensThatAgreeByChanceStayApart(t *testing.T) {
	const users = 150
	for seed := range uint64(4) {
		rng := rand.New(rand.NewPCG(seed, 2))
		log := windowLog{used: map[int]int{}}
		var buckets []sim.Job
		for round := range 6 {
			for user := range users {
				log.used[user] += rng.IntN(12) // from outside the log
				for range 1 + 3*((round+1)%2) {
					log.call("sync", user, user)
				}
			}
		}
		for n := range users / 5 {
			logged := On(fmt.Sprint("k", n), With(steady, func(j *sim.Job) { j.Gap = 750 * ms }))
			outside := With(logged, func(j *sim.Job) { j.Unlogged = true })
			buckets = append(buckets, holding(n, logged), outside)
		}
		ofBuckets := EngineOf(t, Vary(buckets, oneMall, seed).Log(), model.Options{}).Snapshot(time.Time{})
		if windows := log.snapshot(t); len(windows.Keys) != users || len(ofBuckets.Keys) != users/5 {
			t.Errorf("seed %d: %d of %d windows and %d of %d buckets are left", seed, len(windows.Keys), users, len(ofBuckets.Keys), users/5)
		}
	}
}

func TestRefreshAfterRefreshIsOneKey(t *testing.T) {
	const tokens, callsEach = 30, 20
	log := windowLog{used: map[int]int{}}
	for n := range tokens * callsEach {
		log.call("sync", n/callsEach, 0)
	}
	s := log.snapshot(t)
	if got := credentialCounts(s); !slices.Equal(got, []int{20}) || s.Keys[0].Calls != tokens*callsEach || s.Keys[0].Credentials[0] != s.Keys[0].Name {
		t.Errorf("keys of %v credentials, the first %+v", got, s.Keys[0])
	}
}

func TestAKeyIsFoundByAnyOfItsCredentials(t *testing.T) {
	calls := CallsOf(t, Vary(Jobs(holding(0, Fast), holding(1, Named("b", Fast))), oneMall, 1).Log())
	e := model.NewEngine(model.Options{Demand: true})
	e.Add(calls)
	e.Finish()
	s := e.Snapshot(time.Time{})
	if got := credentialCounts(s); !slices.Equal(got, []int{2}) || !found(s, "shared-key") {
		t.Fatalf("keys of %v credentials, with %v", got, s.Findings)
	}
	k := s.Keys[0]
	q := call.Query{Key: &k.KeyID, Knowledge: s.Knowledge}
	if slices.ContainsFunc(calls, func(c call.Call) bool { return !q.Matches(&c) }) {
		t.Error("the key's query leaves out some of its calls")
	}
	for _, name := range k.Credentials {
		w, err := e.WhatIf(context.Background(), name, nil)
		if err != nil || !slices.Equal(w.Keys, []string{k.Name}) {
			t.Errorf("what-if on %s replays %v: %v", name, w.Keys, err)
		}
	}

	inBatches := model.NewEngine(model.Options{})
	for batch := range slices.Chunk(calls, 7) {
		inBatches.Add(batch)
	}
	inBatches.Finish()
	if other := inBatches.Snapshot(time.Time{}); !reflect.DeepEqual(other.Keys, s.Keys) {
		t.Errorf("in batches: %+v, want %+v", other.Keys[0], k)
	}

	apart := model.NewEngine(model.Options{NoLearn: true})
	apart.Add(calls)
	apart.Finish()
	if got := credentialCounts(apart.Snapshot(time.Time{})); !slices.Equal(got, []int{1, 1}) {
		t.Errorf("without learning, keys of %v credentials", got)
	}
}

func TestALateMergeAppliesFromThenOn(t *testing.T) {
	e := model.NewEngine(model.Options{})
	e.Add(slices.Repeat(Script("-1h 200 key=earlier"), 70_000)) // more than the journal holds
	log := windowLog{used: map[int]int{0: 100}}
	for n := range 200 {
		log.call(fmt.Sprint("job", n%2), n%2, 0)
	}
	for batch := range slices.Chunk(CallsOf(t, []byte(log.lines.String())), 5) {
		e.Add(batch)
		e.Flush(e.Latest())
	}
	s := e.Snapshot(time.Time{})
	i := slices.IndexFunc(s.Keys, func(k *snapshot.Key) bool { return len(k.Credentials) == 2 })
	_, late := e.SecondReading()
	if i < 0 || s.Keys[i].Calls < 180 || s.Total.Calls != 70_200 || !late {
		t.Errorf("keys of %v credentials, %d calls, late: %v", credentialCounts(s), s.Total.Calls, late)
	}
}

func TestWhichCallsCanJoinTwoCredentials(t *testing.T) {
	const old = "all kind=credential; 0s 200 x3/1s key=old quota=300+1/5000 reset=1h; "
	for name, c := range map[string]struct {
		script string
		keys   int
	}{
		"a refresh":            {old + "5s 200 x3/1s quota=303+1/5000 reset=1h", 1},
		"a key with a name":    {old + "all; 5s 200 x3/1s quota=303+1/5000 reset=1h", 2},
		"another host":         {old + "5s 200 x3/1s quota=303+1/5000 reset=1h host=other.example", 2},
		"another reset":        {old + "5s 200 x3/1s quota=303+1/5000 reset=61m", 2},
		"replies of 304":       {old + "5s 304 x3/1s quota=303+1/5000 reset=1h", 2},
		"errors":               {old + "5s 500 x3/1s quota=303+1/5000 reset=1h", 2},
		"refusals by a window": {old + "5s 429 x3/1s quota=303+1/5000 reset=1h", 2},
		"call time":            {"all kind=credential; 0s 200 x3/1s key=old time=300+1/600; 5s 200 x3/1s time=303+1/600", 2},
	} {
		s := Run(t, c.script, model.Options{}).Snapshot(time.Time{})
		if len(s.Keys) != c.keys || c.keys == 1 && s.Keys[0].Name != "old" {
			t.Errorf("%s: %d keys, the first %s", name, len(s.Keys), s.Keys[0].Name)
		}
	}
}
