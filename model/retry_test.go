package model_test

import (
	"slices"
	"testing"
	"time"

	"ratetop/model"
	"ratetop/model/call"
)

// A try is a call of 10 ms that starts at a time in milliseconds. A wait is in seconds.
type try struct {
	start   time.Duration
	status  call.Status
	wait    time.Duration
	attempt uint8
	body    uint32
	model   string
}

// every returns n tries like the first, a gap in milliseconds apart.
func every(n int, gap time.Duration, first try) (tries []try) {
	for range n {
		tries = append(tries, first)
		first.start += gap
	}
	return tries
}

func numbered(tries []try) []try {
	for i := range tries {
		tries[i].attempt = uint8(i + 1)
	}
	return tries
}

func TestARetryNeedsEvidence(t *testing.T) {
	const prompts, item, poll = "POST /v1/chat/completions", "PUT /products/{id}", "GET /me"
	refused := try{status: 429, wait: 2}
	habits := []string{"early-retry", "no-backoff", "no-jitter", "endless-retry", "futile-retry", "unsafe-write-retry"}
	for _, tc := range []struct {
		name, endpoint string
		tries          []try
		untimed        bool
		retried        int64
		alarms         []string
	}{
		{name: "nothing but the URL", endpoint: prompts, tries: every(12, 300, try{status: 429}), retried: call.Unknown},
		{name: "a URL that names its item", endpoint: item, tries: every(12, 300, try{status: 429}), retried: 11, alarms: []string{"endless-retry", "no-backoff"}},
		{name: "first attempts", endpoint: prompts, tries: every(12, 2100, try{status: 429, wait: 2, attempt: 1})},
		{name: "first attempts on one item", endpoint: item, tries: every(12, 2100, try{status: 429, wait: 2, attempt: 1})},
		{name: "rising attempts", endpoint: prompts, tries: numbered(every(12, 300, refused)), retried: 11, alarms: []string{"early-retry", "endless-retry"}},
		{name: "one body", endpoint: prompts, tries: every(12, 2100, try{status: 429, wait: 2, body: 7}), retried: 11, alarms: []string{"endless-retry"}},
		{name: "two bodies", endpoint: prompts, tries: []try{{status: 429, wait: 2, body: 7}, {start: 2100, status: 200, body: 8}}},
		{name: "each just after the wait", endpoint: prompts, tries: append(every(12, 2100, refused), try{start: 12 * 2100, status: 200}), retried: 12},
		{name: "each as early as rounding allows", endpoint: prompts, tries: append(every(4, 1959, refused), try{start: 4 * 1959, status: 200}), retried: 4},
		{name: "long after the wait", endpoint: prompts, tries: []try{refused, {start: 30_000, status: 200}}, retried: call.Unknown},
		{name: "after the wait among many", endpoint: prompts, retried: call.Unknown,
			tries: []try{refused, {start: 1300, status: 200}, {start: 1900, status: 200}, {start: 2200, status: 200}}},
		{name: "another model after the wait", endpoint: prompts, retried: call.Unknown,
			tries: []try{{status: 429, wait: 2, model: "large"}, {start: 2100, status: 200, model: "small"}}},
		{name: "other models during the wait", endpoint: prompts, tries: []try{
			{status: 429, wait: 9, attempt: 1, model: "a"}, {start: 1000, status: 429, wait: 9, attempt: 1, model: "b"},
			{start: 2000, status: 429, wait: 9, attempt: 1, model: "c"}, {start: 3000, status: 429, wait: 9, attempt: 1, model: "d"}}},
		{name: "the same model during the wait", endpoint: prompts, tries: every(4, 1000, try{status: 429, wait: 9, attempt: 1, model: "a"}), alarms: []string{"early-retry"}},
		{name: "a poller", endpoint: poll, tries: append(every(5, 5000, try{status: 200}), every(12, 5000, try{start: 25_000, status: 429})...)},
		{name: "a poller's extra call", endpoint: poll, retried: 1,
			tries: append(every(5, 5000, try{status: 200}), try{start: 25_000, status: 429}, try{start: 25_500, status: 200})},
		{name: "threads refused together", endpoint: poll, tries: every(6, 4, try{status: 429}), untimed: true},
		{name: "an item retried at once", endpoint: item, tries: []try{{status: 429}, {start: 4, status: 200}}, untimed: true, retried: 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			e := model.NewEngine(model.Options{})
			for _, try := range tc.tries {
				c := newCall((try.start+10)*ms, "k", tc.endpoint, try.status)
				c.Request, c.Attempt, c.FirstTry = 1, try.attempt, try.body
				if !tc.untimed {
					c.Duration = 10 * ms
				}
				if try.wait > 0 {
					c.Wait = try.wait * time.Second
				}
				if try.model != "" {
					c.Cost = call.NewCost()
					c.Cost.Model = try.model
				}
				e.Add([]call.Call{c})
			}
			e.Finish()
			s := e.Snapshot(time.Time{})
			var alarms []string
			for _, f := range s.Findings {
				if slices.Contains(habits, f.Rule) {
					alarms = append(alarms, f.Rule)
				}
			}
			slices.Sort(alarms)
			if s.Total.Retried != tc.retried || !slices.Equal(alarms, tc.alarms) {
				t.Errorf("%d retried and %v, want %d and %v", s.Total.Retried, alarms, tc.retried, tc.alarms)
			}
		})
	}
}
