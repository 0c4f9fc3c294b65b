package sim

import (
	"net/http"
	"time"
)

// DemoPast is how much of the demo has happened when it opens: its third pile-up is 20 s old.
const DemoPast = 11*time.Minute + 20*time.Second

// Demo is the built-in incident, for a start on a round minute. It goes on for a day.
//
// On mall-a three crons wake together, one of them ignores Retry-After, and someone unlogged holds the key too.
// mall-b has used up its call time with an empty bucket. mall-d's token has expired. mall-c is healthy. The courier's
// API states no limit, so its bucket has to be learned.
func Demo(start time.Time) Scenario {
	const day, ms = 24 * time.Hour, time.Millisecond
	cron := func(j Job) Job {
		j.Key, j.Start, j.Every, j.Runs = "mall-a", time.Minute+400*ms, 5*time.Minute, int(day/(5*time.Minute))
		return j
	}
	steady := func(j Job) Job {
		j.Items = int(day / j.Gap)
		return j
	}
	return Scenario{
		Start: start, Seed: 24,
		Server: Server{
			Faults: []Fault{{From: DemoPast - 50*time.Second, To: DemoPast + 4*time.Minute, Key: "mall-d", Status: http.StatusUnauthorized}},
			Silent: map[string]Silent{"courier": {Host: "api.courier.example", Capacity: 13, DrainPerSecond: 7}},
		},
		Jobs: []Job{
			cron(Job{Name: "stock-push", Request: "PUT /products/%d/inventories", Items: 70, Gap: 200 * ms, Retry: Fixed, Pause: 250 * ms}),
			cron(Job{Name: "order-sync", Request: "GET /orders?limit=100&offset=%d", Items: 30, Gap: 900 * ms}),
			cron(Job{Name: "가격갱신", Request: "GET /categories?limit=100&offset=%d", Items: 16, Gap: 1600 * ms}),
			steady(Job{Name: "old-laptop", Key: "mall-a", Request: "GET /orders?offset=%d", Gap: 1300 * ms, Retry: GoOn, Unlogged: true}),
			{Name: "catalog-crawl", Key: "mall-b", Request: "GET /products?limit=100&offset=%d", Items: 230, Workers: 2, Gap: 300 * ms,
				Latency: 2900 * ms, Start: 5 * time.Minute, Every: 20 * time.Minute, Runs: int(day / (20 * time.Minute))},
			steady(Job{Name: "review-import", Key: "mall-c", Request: "GET /boards/%d/articles", Gap: 700 * ms}),
			steady(Job{Name: "settlement", Key: "mall-d", Request: "GET /payments?offset=%d", Gap: 5 * time.Second, Retry: GoOn}),
			{Name: "tracking", Key: "courier", Request: "GET /parcels?page=%d", Items: 150, Workers: 3, Gap: 40 * ms, Retry: Backoff, Pause: 300 * ms,
				Start: 70 * time.Second, Every: 2 * time.Minute, Runs: int(day / (2 * time.Minute))},
		},
	}
}
