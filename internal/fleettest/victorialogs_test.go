package fleettest

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"
)

type logStore struct {
	t   *testing.T
	url string
}

func victoriaLogs(t *testing.T) logStore {
	return logStore{t, daemon(t, "/health", need(t, "victoria-logs"), "-storageDataPath="+t.TempDir(), "-httpListenAddr")}
}

func (s logStore) insert(lines string) {
	post(s.t, s.url+"/insert/jsonline?_time_field=time&_msg_field=msg&_stream_fields=job", lines)
	must(get(s.url + "/internal/force_flush"))
}

// incident is over a page of calls, in which two jobs keep filling a bucket and one of them retries too soon.
func incident(start time.Time) string {
	var lines strings.Builder
	at := start
	call := func(job string, item, status, bucket int) {
		at = at.Add(30 * time.Millisecond)
		lines.WriteString(logLine(at, job, item, status, bucket))
	}
	for round := range 500 {
		for i := range 40 {
			call([]string{"sync", "push"}[i%2], 100*round+i, http.StatusOK, i+1)
		}
		for range 5 {
			at = at.Add(200 * time.Millisecond)
			call("push", 100*round+99, http.StatusTooManyRequests, 40)
		}
		at = at.Add(30 * time.Second)
	}
	return lines.String()
}

func TestAnIncidentInVictoriaLogsReadsAsItsFile(t *testing.T) {
	t.Parallel()
	store := victoriaLogs(t)
	lines := incident(time.Now().Add(-6 * time.Hour))
	store.insert(lines + logLine(time.Now().Add(-time.Hour), "unwanted", 0, http.StatusOK, 1))

	want := reportOf(t, write(t, "app.log", lines))
	if want.Total.Throttled != 2500 || !want.finds("early-retry", "mall-a") || !want.finds("shared-key", "mall-a") {
		t.Fatalf("the file gives %+v", want)
	}
	for _, span := range [][]string{nil, {"--since", "7h"}} {
		got := reportOf(t, append(span, "--victorialogs", store.url, "--query", "job:sync or job:push # both")...)
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%v:\ngot  %+v\nwant %+v", span, got, want)
		}
	}
}

func TestLateLinesInVictoriaLogsCountOnce(t *testing.T) {
	t.Parallel()
	store := victoriaLogs(t)
	then := time.Now().Add(-time.Minute)
	store.insert(refusals(3, then.Add(-20*time.Minute)) + refusals(4, then))
	live := export(t, "--victorialogs", store.url, "--interval", "100ms") + "/metrics"
	await(t, live, `status="429"} 7`+"\n")
	store.insert(refusals(5, then)) // four of them equal to lines already read
	await(t, live, `status="429"} 12`+"\n")
	store.insert(refusals(1, time.Now()))
	await(t, live, `status="429"} 13`+"\n")
}
