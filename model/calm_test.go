package model_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
)

// quotaCalls are on keys of which the first few fill their quotas, and the last have a call or two.
func quotaCalls(seed uint64) (calls []call.Call) {
	rng := rand.New(rand.NewPCG(seed, 5))
	quota := call.Limit{Name: "calls", Capacity: 300, Window: 2 * time.Minute, Algorithm: []call.Algorithm{call.SlidingWindow, call.FixedWindow}[seed%2]}
	provider := &call.Provider{Name: "shop", Limits: []call.Limit{
		{Name: "bucket", Capacity: 40, Window: 20 * time.Second, Algorithm: call.LeakyBucket}, quota,
		{Name: "time", Capacity: 60, Window: 2 * time.Minute, Algorithm: call.SlidingWindow, Unit: call.InSeconds},
	}}
	var at time.Duration
	for range 3000 {
		at += time.Duration(rng.IntN(120)) * ms
		key := int(1 / (rng.Float64() + 0.003))
		if rng.IntN(5) == 0 {
			key = rng.IntN(200)
		}
		c := newCall(at, "", fmt.Sprint("GET /r", rng.IntN(6)), 200)
		c.Caller = unique.Make(call.Caller{Key: fmt.Sprint("k", key), Job: fmt.Sprint("job", rng.IntN(1+key%2)), Kind: call.ByName, Provider: provider})
		c.Duration = time.Duration(rng.IntN(400)) * ms
		switch rng.IntN(150) {
		case 0:
			c.Status, c.Class = 429, call.Throttled
		case 1:
			c.Duration = call.Unknown
		case 2:
			c.Duration = 9 * time.Second
		case 3:
			c.Time = c.Time.Add(-time.Duration(rng.IntN(5000)) * ms)
		case 4:
			if key > 3 {
				c.Limits = []call.Reading{{Limit: quota, Used: 20, Reset: call.Unknown}}
			}
		}
		calls = append(calls, c)
	}
	return calls
}

// An engine with a Step counts every call against every limit at once.
func TestCalmQuotasComeToWhatEveryCallCountedDoes(t *testing.T) {
	for seed := range uint64(8) {
		final := func(opts model.Options) (keys []string) {
			opts.NoLearn, opts.NearLimit = true, []float64{0.8, 0.8, 0.1}[seed%3]
			if seed%4 == 3 {
				opts.Since = epoch.Add(time.Minute)
			}
			e := model.NewEngine(opts)
			e.Add(quotaCalls(seed))
			e.Finish()
			s := e.Snapshot(time.Time{})
			for k := range s.AllKeys() {
				keys = append(keys, fmt.Sprintf("%s %v %v %+v\n", k.Name, k.State, k.ThrottledBy, k.Limits))
			}
			for f := range s.AllFindings() {
				keys = append(keys, f.Summary.String()+"\n")
			}
			return keys
		}
		want := final(model.Options{Step: time.Hour})
		if len(want) <= 100 {
			t.Fatal("too few keys for a brief snapshot")
		}
		for _, brief := range []bool{false, true} {
			if got := final(model.Options{Brief: brief}); !reflect.DeepEqual(got, want) {
				t.Errorf("seed %d, brief %v:\n got %v\nwant %v", seed, brief, got, want)
			}
		}
	}
}
