package model_test

import (
	"fmt"
	"time"

	"ratetop/model"
)

func Example() {
	at := time.Date(2026, 12, 25, 14, 8, 0, 0, time.UTC)
	engine := model.NewEngine(model.Options{})
	call := model.NewCall(at, model.Caller{Key: "mall-a", Job: "sync"}, "GET /orders", 429)
	call.Wait = time.Minute
	engine.Add([]model.Call{call})
	engine.Finish()

	key := engine.Snapshot(at.Add(time.Second)).Keys[0]
	fmt.Println(key.Name, key.State, "until", key.ResumeAt.Format(time.TimeOnly))
	// Output: mall-a blocked until 14:09:00
}
