package call

import (
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func TestEachStatusHasItsClass(t *testing.T) {
	for status, want := range map[Status]struct {
		text, class string
		failed      bool
	}{
		0: {"0", "no_response", true}, 1: {"1xx", "other", false}, 2: {"2xx", "ok", false}, 3: {"3xx", "other", false}, 6: {"6", "other", false},
		199: {"199", "other", false}, 200: {"200", "ok", false}, 299: {"299", "ok", false}, 300: {"300", "other", false}, 304: {"304", "ok", false},
		399: {"399", "other", false}, 400: {"400", "other", true}, 401: {"401", "unauthorized", true}, 403: {"403", "forbidden", true},
		429: {"429", "throttled", true}, 500: {"500", "other", true}, 503: {"503", "unavailable", true}, 529: {"529", "unavailable", true},
	} {
		c := NewCall(noon, Caller{}, "", status)
		if status.String() != want.text || c.Class.String() != want.class || Failed(&c) != want.failed {
			t.Errorf("%v is %v, failed: %v; want %v", status, c.Class, Failed(&c), want)
		}
	}
	if got := Status(5).String(); got != "5xx" {
		t.Errorf("got %q", got)
	}
}

func TestACallOfUnknownDurationStartsAsItEnds(t *testing.T) {
	c := NewCall(noon, Caller{}, "GET /orders", 200)
	if c.Start() != c.Time || c.Wait != Unknown || c.Method() != "GET" || MethodOf("/orders") != "" {
		t.Errorf("%+v", c)
	}
	c.Duration = time.Second
	if got := c.Start().Time(); !got.Equal(noon.Add(-time.Second)) {
		t.Errorf("it starts at %v", got)
	}
}

func TestAnUnknownTimeStaysUnknown(t *testing.T) {
	if InstantOf(time.Time{}) != 0 || !Instant(0).Time().IsZero() {
		t.Error("zero does not convert to zero")
	}
}

func TestSecondsDoNotOverflow(t *testing.T) {
	if Seconds(1.5) != 1500*time.Millisecond || Seconds(1e30) != 1e9*time.Second {
		t.Errorf("got %v and %v", Seconds(1.5), Seconds(1e30))
	}
}

func TestOnlyAProviderThatCountsApartMakesAnotherKey(t *testing.T) {
	for provider, want := range map[*Provider]string{nil: "", {Name: "admin"}: "", {Name: "front", Apart: true}: "front"} {
		if got := (Caller{Key: "k", Host: "h", Provider: provider}).KeyID(); got != (KeyID{Name: "k", Host: "h", Pool: want}) {
			t.Errorf("%v gives %v", provider, got)
		}
	}
}

func TestANameMatchesAGlobOrItself(t *testing.T) {
	if !Matches("mall-*", "mall-a") || Matches("mall-*", "shop") || !Matches("[::1", "[::1") {
		t.Error("a glob or a bad pattern matches wrongly")
	}
}

func TestACostIsInTheLimitsUnit(t *testing.T) {
	stated := Call{Duration: 2 * time.Second, Cost: &Cost{Model: "m", Tokens: 30, Input: 20, Output: 10, Points: 7}}
	unstated, blank := Call{Duration: Unknown}, Call{Duration: Unknown, Cost: NewCost()}
	for limit, want := range map[Limit][2]float64{
		{Unit: InCalls}: {1, 1}, {Unit: InSeconds}: {2, Unknown}, {Unit: InPoints}: {7, Unknown}, {Unit: InPercent}: {Unknown, Unknown},
		{Unit: InTokens}: {30, Unknown}, {Unit: InTokens, Name: "input-tokens"}: {20, Unknown}, {Unit: InTokens, Name: "output-tokens"}: {10, Unknown},
	} {
		if got := [2]float64{CostOf(&stated, &limit), CostOf(&unstated, &limit)}; got != want || CostOf(&blank, &limit) != want[1] {
			t.Errorf("%v %s: got %v, want %v", limit.Unit, limit.Name, got, want)
		}
	}
	if ModelOf(&stated) != "m" || ModelOf(&unstated) != "" || CostOf(new(Call), &Limit{Unit: InSeconds}) != 0 {
		t.Error("the model, or the cost of an instant call, is wrong")
	}
}

func TestWhatAQuerySelects(t *testing.T) {
	c := NewCall(noon, Caller{Key: "second", Job: "sync"}, "GET /a", 200)
	joined := &Knowledge{SameKey: map[KeyID]KeyID{{Name: "second"}: {Name: "first"}, {Name: "third"}: {Name: "first"}}}
	for name, test := range map[string]struct {
		query Query
		want  bool
	}{
		"everything":           {Query{}, true},
		"its own instant":      {Query{From: noon, To: noon}, true},
		"later":                {Query{From: noon.Add(1)}, false},
		"earlier":              {Query{To: noon.Add(-1)}, false},
		"failures":             {Query{Failed: true}, false},
		"its names":            {Query{Job: "sync", Endpoint: "GET /a", Key: &KeyID{Name: "second"}}, true},
		"another job":          {Query{Job: "x"}, false},
		"another endpoint":     {Query{Endpoint: "GET /b"}, false},
		"another key":          {Query{Key: &KeyID{Name: "first"}}, false},
		"the key it joined":    {Query{Key: &KeyID{Name: "first"}, Knowledge: joined}, true},
		"a credential of that": {Query{Key: &KeyID{Name: "third"}, Knowledge: joined}, true},
	} {
		if test.query.Matches(&c) != test.want {
			t.Errorf("%s: want %v", name, test.want)
		}
	}
	untimed := NewCall(time.Time{}, Caller{}, "", 500)
	if q := (Query{From: noon, Failed: true}); !q.Matches(&untimed) {
		t.Error("a failure with no time is left out")
	}
}
