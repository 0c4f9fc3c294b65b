//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// A workload is a client's work against one limit.
type workload struct {
	name    string // of its recording
	limit   limitReq
	orders  int
	batches int           // the orders come in so many parts, with a pause between them
	rest    time.Duration // of a worker between orders
}

// recording is the access log that a real nginx wrote under the workload.
func (w workload) recording() string { return "../../testdata/nginx/" + w.name + ".log" }

// run sends the workload to a new nginx, and returns the path of its access log.
func (w workload) run(t *testing.T, pace time.Duration) string {
	t.Helper()
	server := startNginx(t, w.limit)
	for batch := range w.batches {
		if batch > 0 {
			time.Sleep(1500 * time.Millisecond)
		}
		client := retryingClient{job: "order-sync", orders: w.orders / w.batches, workers: 4, rest: w.rest, pace: pace}
		client.run(t, server)
	}
	server.stop()
	return server.accessLog
}

// drawnWorkloads each have 26 s of work for a random limit. Half of them send it in four batches.
func drawnWorkloads() (workloads []workload) {
	for seed := range uint64(6) {
		limit := drawLimitReq(seed)
		batches := 1 + 3*int(seed%2)
		name := fmt.Sprintf("rate%d-burst%d-batches%d", limit.perMinute, limit.burst, batches)
		workloads = append(workloads, workload{name, limit, limit.burst + int(26*limit.rate()), batches, 80 * time.Millisecond})
	}
	return workloads
}

// With a rest near 83 ms, one worker falls into step with the doubled rate, and 5 ms change the refusals by a third.
const planRest = 105 * time.Millisecond

var (
	baseline    = workload{"baseline", limitReq{360, 12}, 120, 1, planRest}
	moreOrders  = workload{"more-orders", limitReq{360, 12}, 180, 1, planRest}
	doubledRate = workload{"doubled-rate", limitReq{720, 12}, 120, 1, planRest}
)

func TestRecordNginx(t *testing.T) {
	if !*update {
		t.Skip("-update records the logs again")
	}
	var runs sync.WaitGroup // they mostly sleep, so all run at once
	for _, w := range append(drawnWorkloads(), baseline, moreOrders, doubledRate) {
		runs.Go(func() {
			t.Run(w.name, func(t *testing.T) {
				log, err := os.ReadFile(w.run(t, 0))
				check(t, err)
				check(t, os.WriteFile(w.recording(), log, 0o600))
			})
		})
	}
	runs.Wait()
}

func refusalsIn(t *testing.T, accessLog string) int {
	t.Helper()
	log, err := os.ReadFile(accessLog)
	check(t, err)
	return bytes.Count(log, []byte(`" 429 `))
}

// prediction runs whatif on an access log, and checks its count of refusals against the log's own.
func prediction(t *testing.T, accessLog string, flags ...string) (refusals int, suggested string) {
	t.Helper()
	var answer struct {
		Observed  struct{ Throttled int }
		Predicted struct {
			Throttled int
			Flags     string
		}
	}
	printed := output(t, append([]string{"whatif", "-o", "json", accessLog}, flags...)...)
	check(t, json.Unmarshal([]byte(printed), &answer))
	if logged := refusalsIn(t, accessLog); answer.Observed.Throttled != logged {
		t.Errorf("counted %d refusals, and nginx logged %d", answer.Observed.Throttled, logged)
	}
	return answer.Predicted.Throttled, answer.Predicted.Flags
}

// checkPace returns the suggested pace. It must keep to the limit, and be slower by no more than a factor.
func checkPace(t *testing.T, accessLog string, limit limitReq, slowest float64) time.Duration {
	t.Helper()
	_, flags := prediction(t, accessLog)
	pace, err := time.ParseDuration(strings.TrimPrefix(flags, "--pace order-sync="))
	if err != nil {
		t.Fatalf("want a pace, got %q", flags)
	}
	factor := pace.Seconds() * limit.rate()
	t.Logf("%s: the pace of %v is %.2f ÷ the rate", filepath.Base(accessLog), pace, factor)
	if factor < 1 || factor > slowest {
		t.Errorf("want 1 to %g ÷ the rate", slowest)
	}
	return pace
}

// A bucket with a burst this small hardly shows in times of whole seconds. It may get no pace, but never a wrong one.
const unseenBurst = 2

func TestTheSuggestedPaceFitsARecordedNginx(t *testing.T) {
	t.Parallel()
	for _, w := range drawnWorkloads() {
		t.Run(w.name, func(t *testing.T) {
			if _, flags := prediction(t, w.recording()); flags == "" && w.limit.burst <= unseenBurst {
				return
			}
			checkPace(t, w.recording(), w.limit, 1.2)
		})
	}
}

func TestPlansComeTrueOnARecordedNginx(t *testing.T) {
	t.Parallel()
	for changed, flags := range map[workload][]string{
		moreOrders:  {"--scale", "order-sync=1.5"},
		doubledRate: {"--try-limit", "bucket=13/1.083s"},
	} {
		predicted, _ := prediction(t, baseline.recording(), flags...)
		came := refusalsIn(t, changed.recording())
		t.Logf("%v: predicted %d refusals, and %d came", flags, predicted, came)
		if max(predicted-came, came-predicted) > max(came/4, 10) {
			t.Errorf("%v: want the prediction within 25%% or 10 calls", flags)
		}
	}
}

// A busy machine stalls the client, which lowers the rate that the log shows, so the pace may be up to 50% too slow.
// It cannot cause a refusal at a safe pace: a stall bunches one call of each worker at most, and the burst is larger.
func TestTheSuggestedPaceEndsTheRefusalsOfALiveNginx(t *testing.T) {
	t.Parallel()
	pace := checkPace(t, baseline.run(t, 0), baseline.limit, 1.5)
	paced := baseline
	paced.orders = 40
	if refusals := refusalsIn(t, paced.run(t, pace)); refusals > 0 {
		t.Errorf("%d calls were refused at a pace of %v", refusals, pace)
	}
}
