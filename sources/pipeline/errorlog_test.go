package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

func accessLine(at time.Time, client, key string, status int) string {
	return fmt.Sprintf(`%s - %s [%s] "GET /x HTTP/1.1" %d 5 "-" "sync/1"`+"\n", client, key, at.Format("02/Jan/2006:15:04:05 -0700"), status)
}

func errorLine(at time.Time, client, did string) string {
	return fmt.Sprintf(`%s [error] 7#7: *1 %s, client: %s, server: _, request: "GET /x HTTP/1.1", host: "a"`+"\n",
		at.Local().Format("2006/01/02 15:04:05"), did, client)
}

// bothLogs are six requests for one URL, of which the delayed one ends three seconds after its error line.
func bothLogs(at time.Time) (access, errors string) {
	access = accessLine(at, "192.0.2.1", "acme", 503) + accessLine(at, "192.0.2.2", "down", 503) + accessLine(at, "192.0.2.3", "conn", 429) +
		accessLine(at, "192.0.2.4", "fine", 200) + accessLine(at, "192.0.2.5", "dry", 200) + accessLine(at.Add(3*time.Second), "192.0.2.6", "slow", 200)
	errors = errorLine(at, "192.0.2.1", `limiting requests, excess: 1.5 by zone "perkey"`) +
		errorLine(at, "192.0.2.3", `limiting connections by zone "conns"`) +
		errorLine(at, "192.0.2.5", `limiting requests, dry run, excess: 1.5 by zone "trial"`) +
		errorLine(at, "192.0.2.6", `delaying request, excess: 0.5, by zone "smooth"`) +
		errorLine(at, "192.0.2.4", `delaying request, dry run, excess: 0.5, by zone "trial"`)
	return access, errors
}

var joinedCalls = []string{
	"acme 503 throttled limit_req:perkey &{limit_req:perkey  }", "conn 429 throttled limit_conn:conns &{limit_conn:conns  }",
	"down 503 unavailable  &{  }", "dry 200 ok  &{  limit_req:trial}", "fine 200 ok  <nil>", "slow 200 ok  &{ limit_req:smooth }",
}

// callsOf runs a pipeline, and describes the calls that come out of it.
func callsOf(t *testing.T, p *Pipeline) (got []string) {
	t.Helper()
	p.OnCalls = func(calls []call.Call) error {
		for _, c := range calls {
			got = append(got, fmt.Sprintf("%s %d %s %s %v", c.Caller.Value().Key, c.Status, c.Class, c.Cause, c.Gate))
		}
		return nil
	}
	if _, err := p.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	slices.Sort(got)
	return got
}

func TestStoredAccessAndErrorLogsGiveOneCallForEachRequest(t *testing.T) {
	access, errors := bothLogs(start)
	for _, logs := range [][]string{{access, errors}, {errors, access}, {errors + access}} {
		p, source := newPipeline(t, false), &texts{logs: logs}
		for i := range logs {
			source.rows = append(source.rows, p.NewRow(fmt.Sprint(i), snapshot.FileSource, "").Show())
		}
		p.Add(source)
		if got := callsOf(t, p); !slices.Equal(got, joinedCalls) {
			t.Errorf("%q", got)
		}
	}
}

func TestADelayOrADryRunAloneIsNoCall(t *testing.T) {
	_, errors := bothLogs(start)
	got := read(t, errors)
	if notes := strings.Join(got.Sources[0].Notes, "\n"); got.Total.Calls != 2 || got.Total.NoResponse != 0 || !strings.Contains(notes, "2 requests delayed") {
		t.Errorf("%+v, %s", got.Total, notes)
	}
}

// follow delivers an access log's lines and an error log's, the second so much later than the first.
func follow(t *testing.T, errorsLater time.Duration) (got []string) {
	synctest.Test(t, func(t *testing.T) {
		p := newPipeline(t, true)
		rows := []*Row{p.NewRow("access", snapshot.FileSource, "").Show(), p.NewRow("error", snapshot.FileSource, "").Show()}
		p.Add(runFunc(func(context.Context) error {
			time.Sleep(time.Second)
			access, errors := bothLogs(time.Now())
			logs := []string{access, errors}
			if errorsLater < 0 {
				slices.Reverse(rows)
				slices.Reverse(logs)
			}
			for i, wait := range []time.Duration{errorsLater.Abs(), time.Minute} {
				rows[i].Lines([]byte(logs[i]))
				rows[i].SetState(snapshot.SourceFollowing)
				time.Sleep(wait)
			}
			return nil
		}))
		got = callsOf(t, p)
	})
	return got
}

func TestFollowedLogsAreJoinedWhicheverComesFirst(t *testing.T) {
	for _, errorsLater := range []time.Duration{-30 * time.Second, -200 * time.Millisecond, 200 * time.Millisecond} {
		if got := follow(t, errorsLater); !slices.Equal(got, joinedCalls) {
			t.Errorf("errors %v later: %q", errorsLater, got)
		}
	}
}

func TestALateErrorLineIsNoSecondCall(t *testing.T) {
	if got := follow(t, 10*time.Second); len(got) != len(joinedCalls) {
		t.Errorf("%q", got)
	}
}
