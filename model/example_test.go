package model_test

import (
	"fmt"
	"time"
	"unique"

	"ratetop/model"
)

func Example() {
	at := time.Date(2026, 12, 25, 14, 8, 0, 0, time.UTC)
	engine := model.NewEngine(model.Options{})
	engine.Add([]model.Call{{
		Time: model.InstantOf(at), Duration: model.Unknown, Wait: time.Minute, Status: 429, Class: model.Throttled,
		Caller: unique.Make(model.Caller{Key: "mall-a", Job: "sync"}), Endpoint: unique.Make("GET /orders"),
	}})
	engine.Finish()

	key := engine.Snapshot(at.Add(time.Second)).Keys[0]
	fmt.Println(key.Name, key.State, "until", key.ResumeAt.Format(time.TimeOnly))
	// Output: mall-a blocked until 14:09:00
}
