package remote

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	prom "github.com/prometheus/common/model"

	"ratetop/model/snapshot"
)

// fakePrometheus has one counter, and answers any query with its rise in each step. The real server checks the PromQL.
type fakePrometheus struct {
	sync.Mutex
	calls  []time.Time
	down   bool
	native bool // the counter is a native histogram's count
	old    bool // the server has no functions for those
}

func (p *fakePrometheus) add(n int, at time.Time) {
	p.Lock()
	defer p.Unlock()
	for range n {
		p.calls = append(p.calls, at)
	}
}

func (p *fakePrometheus) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.Lock()
	defer p.Unlock()
	reply := func(data string) {
		say(w, `{"status":"success","data":%s,"warnings":["no store for {key=\"hunter22\"}"]}`, data)
	}
	switch {
	case p.down:
		w.WriteHeader(http.StatusUnprocessableEntity)
		say(w, `{"status":"error","error":"duplicate series for {key=\"hunter22\"} on the right"}`)
		return
	case r.URL.Path == "/api/v1/labels":
		reply(`["code","key"]`)
		return
	case r.URL.Path == "/api/v1/label/__name__/values" && p.native:
		reply(`["api_request_duration_seconds"]`)
		return
	case r.URL.Path == "/api/v1/label/__name__/values":
		reply(`["api_requests_total","web_request_duration_seconds"]`)
		return
	case r.URL.Path != "/api/v1/query" && r.URL.Path != "/api/v1/query_range":
		http.NotFound(w, r)
		return
	case p.old && strings.Contains(r.FormValue("query"), "histogram_"):
		w.WriteHeader(http.StatusBadRequest)
		say(w, `{"status":"error","error":"1:25: parse error: unknown function with name \"histogram_count\""}`)
		return
	case !strings.Contains(r.FormValue("query"), "(last_over_time(api_requests_total[") &&
		!strings.Contains(r.FormValue("query"), "histogram_count(last_over_time(api_request_duration_seconds["):
		reply(`{"result":[]}`)
		return
	}
	at := func(name string) time.Time {
		seconds, _ := strconv.ParseFloat(r.FormValue(name), 64)
		return time.UnixMilli(int64(seconds*1000 + 0.5))
	}
	_, offset, _ := strings.Cut(r.FormValue("query"), " offset ")
	step, _ := time.ParseDuration(offset[:strings.IndexByte(offset, ')')])
	rise := func(end time.Time) (pair prom.SamplePair) {
		for _, t := range p.calls {
			if t.After(end.Add(-step)) && !t.After(end) {
				pair.Value++
			}
		}
		pair.Timestamp = prom.Time(end.UnixMilli())
		return pair
	}
	const metric = `{"result":[{"metric":{"code":"429","key":"a"},%q:%s}]}`
	if r.URL.Path == "/api/v1/query" {
		value, _ := json.Marshal(rise(at("time")))
		reply(fmt.Sprintf(metric, "value", value))
		return
	}
	var pairs []prom.SamplePair
	for t := at("start"); !t.After(at("end")); t = t.Add(step) {
		pairs = append(pairs, rise(t))
	}
	values, _ := json.Marshal(pairs)
	reply(fmt.Sprintf(metric, "values", values))
}

func TestPrometheusReportCoversItsSpanExactly(t *testing.T) {
	since, until := noon.Add(-30*24*time.Hour+123*time.Millisecond), noon.Add(-1500*time.Millisecond)
	p := new(fakePrometheus)
	p.add(100, since)
	p.add(1, since.Add(time.Millisecond))
	p.add(4, noon.Add(-24*time.Hour))
	p.add(7, until)
	p.add(100, until.Add(time.Millisecond))
	r := newRig(t)
	r.span.Since, r.span.Until = since, until
	got := r.mustRun(Prometheus(serve(t, p.ServeHTTP)+"/graph", r.options(Options{})))
	if notes := fmt.Sprint(r.health[0].Page.Notes); got.Total.Throttled != 12 || !strings.Contains(notes, "warns: no store for …") {
		t.Errorf("%d throttled; notes: %s", got.Total.Throttled, notes)
	}
}

func TestPrometheusOfEveryAge(t *testing.T) {
	for name, c := range map[string]struct {
		server *fakePrometheus
		page   string
	}{
		"version 3's page":               {&fakePrometheus{}, "/query?g0.expr=up&g0.tab=table"},
		"the API's own address":          {&fakePrometheus{}, "/api/v1/query"},
		"a native histogram":             {&fakePrometheus{native: true}, "/query/"},
		"before there were any of those": {&fakePrometheus{old: true}, "/graph"},
	} {
		t.Run(name, func(t *testing.T) {
			c.server.add(5, noon.Add(-time.Minute))
			r := newRig(t)
			if got := r.mustRun(Prometheus(serve(t, c.server.ServeHTTP)+c.page, r.options(Options{}))); got.Total.Throttled != 5 {
				t.Errorf("%d throttled, want 5", got.Total.Throttled)
			}
		})
	}
}

func TestPrometheusLiveCountsEachSampleOnce(t *testing.T) {
	p := new(fakePrometheus)
	p.add(1, noon.Add(-20*time.Minute))
	r := newRig(t)
	r.stopAt = 120
	r.awake = func(sleeps int) {
		switch sleeps {
		case 3:
			p.add(2, r.time().Add(-time.Second))
		case 5:
			p.add(4, r.time().Add(-40*time.Second)) // in a step that is already delivered
		case 20:
			p.add(8, r.time()) // in an outage of two minutes
		}
		p.Lock()
		defer p.Unlock()
		p.down = sleeps >= 10 && sleeps < 70
	}
	got := r.mustRun(Prometheus(serve(t, p.ServeHTTP), r.options(Options{Pipeline: following})))
	if got.Total.Throttled != 15 {
		t.Errorf("%d throttled, want 15", got.Total.Throttled)
	}
	if r.state != snapshot.SourceFollowing {
		t.Errorf("the row is %v", r.state)
	}
	if err := fmt.Sprint(r.health[10].Err); err != "HTTP 422 Unprocessable Entity: duplicate series for … on the right" {
		t.Errorf("the outage shows as %q", err)
	}
}

func TestSpansJoinUpWithinTheStepLimit(t *testing.T) {
	for _, length := range []time.Duration{time.Millisecond, 3 * time.Second, 5 * time.Minute, 400 * 24 * time.Hour} {
		from := noon.Add(777 * time.Millisecond)
		at, steps := from, 0
		for _, s := range spansOf(from, from.Add(length), 2*time.Second) {
			n := s.to.Sub(s.from) / s.step
			if !s.from.Equal(at) || s.to.Sub(s.from)%s.step != 0 || n > 1 && !floorTo(s.from, s.step).Equal(s.from) {
				t.Errorf("%v: %+v", length, s)
			}
			at, steps = s.to, steps+int(n)
		}
		if !at.Equal(from.Add(length)) || steps > maxSteps+2 {
			t.Errorf("%v: %d steps, up to %v", length, steps, at)
		}
	}
}
