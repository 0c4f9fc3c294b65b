package remote

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"

	prom "github.com/prometheus/common/model"

	"ratetop/parse"
	"ratetop/parse/metric"
)

const maxWarnings = 5

// promAPI is the query API that Prometheus, Thanos, Mimir and VictoriaMetrics share. It is safe for concurrent use.
type promAPI struct {
	*server
	mu       sync.Mutex
	warnings []string
}

type envelope[T any] struct {
	Status   string
	Data     T
	Error    string
	Warnings []string
	Partial  bool `json:"isPartial"` // VictoriaMetrics
}

func askAPI[T any](ctx context.Context, api *promAPI, r request) (T, error) {
	var reply envelope[T]
	r.timeout = requestTimeout
	body, err := api.fetch(ctx, r)
	if err != nil && ctx.Err() != nil { // the error may be that of another query, which ended them all
		return reply.Data, err
	}
	if refused, ok := errors.AsType[*refusal](err); ok && json.Unmarshal(refused.body, &reply) == nil {
		refused.reason = api.mask(reply.Error)
	}
	if err != nil {
		return reply.Data, err
	}
	if json.Unmarshal(body, &reply) != nil || reply.Status == "" {
		return reply.Data, errors.New("the reply is not from a Prometheus query API")
	}
	if reply.Status != "success" {
		return reply.Data, errors.New(api.mask(reply.Error))
	}
	if reply.Partial {
		reply.Warnings = append(reply.Warnings, "the result is partial")
	}
	api.mu.Lock()
	defer api.mu.Unlock()
	for _, w := range reply.Warnings {
		w = "the server warns: " + api.mask(w)
		if len(api.warnings) < maxWarnings && !slices.Contains(api.warnings, w) {
			api.warnings = append(api.warnings, w)
		}
	}
	return reply.Data, nil
}

// takeWarnings returns the warnings since it was last called.
func (api *promAPI) takeWarnings() []string {
	api.mu.Lock()
	defer api.mu.Unlock()
	taken := api.warnings
	api.warnings = nil
	slices.Sort(taken)
	return taken
}

// plan finds the families that the server has for a time.
func (api *promAPI) plan(ctx context.Context, meter *parse.Meter, from, to time.Time) ([]metric.Query, error) {
	list := func(path string, having []string) ([]string, error) {
		query := url.Values{"start": {unixSeconds(from)}, "end": {unixSeconds(to)}}
		for _, name := range having {
			query.Add("match[]", "{"+labelName(name)+`!=""}`)
		}
		return askAPI[[]string](ctx, api, request{path: path, query: query})
	}
	labels, err := list("/api/v1/labels", nil)
	if err != nil {
		return nil, err
	}
	return meter.Plan(labels, func(having []string) ([]string, error) { return list("/api/v1/label/__name__/values", having) })
}

// query returns a family's values in a span, under its name.
func (api *promAPI) query(ctx context.Context, q metric.Query, s span) (streams prom.Matrix, err error) {
	// Without nocache, VictoriaMetrics hides its last 30 s. The others ignore it.
	form := url.Values{"query": {expression(q, s.step)}, "nocache": {"1"}}
	if s.to.Sub(s.from) > s.step {
		form.Set("start", unixSeconds(s.from.Add(s.step)))
		form.Set("end", unixSeconds(s.to))
		form.Set("step", strconv.FormatFloat(s.step.Seconds(), 'f', -1, 64))
		var data struct{ Result prom.Matrix }
		data, err = askAPI[struct{ Result prom.Matrix }](ctx, api, request{path: "/api/v1/query_range", form: form})
		streams = data.Result
	} else {
		form.Set("time", unixSeconds(s.to))
		var data struct{ Result prom.Vector }
		data, err = askAPI[struct{ Result prom.Vector }](ctx, api, request{path: "/api/v1/query", form: form})
		for _, sample := range data.Result {
			if sample != nil {
				point := prom.SamplePair{Timestamp: prom.Time(s.to.UnixMilli()), Value: sample.Value}
				streams = append(streams, &prom.SampleStream{Metric: sample.Metric, Values: []prom.SamplePair{point}})
			}
		}
	}
	if refused, ok := errors.AsType[*refusal](err); ok && q.Native != "" && lacksFunction(refused) {
		return nil, nil // a server that lacks the function has no native histograms, so the name is a gauge's
	}
	streams = slices.DeleteFunc(streams, func(s *prom.SampleStream) bool { return s == nil })
	for _, stream := range streams {
		stream.Metric = prom.Metric(prom.LabelSet(stream.Metric).Merge(prom.LabelSet{prom.MetricNameLabel: prom.LabelValue(q.Name)}))
	}
	sort.Sort(streams)
	return streams, err
}

// lacksFunction knows Prometheus's "unknown function", and the "unknown func" and "unsupported function" of VictoriaMetrics.
func lacksFunction(r *refusal) bool {
	body := string(r.body)
	return strings.Contains(body, "unknown func") || strings.Contains(body, "unsupported func")
}
