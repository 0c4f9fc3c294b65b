package record

import (
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
)

// recordOf sets pairs such as "res.status=429" in their order.
func recordOf(t *testing.T, fields map[string]string, pairs ...string) *Record {
	t.Helper()
	resolver, err := NewResolver(fields, "")
	if err != nil {
		t.Fatal(err)
	}
	r := new(Record)
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		role := resolver.Resolve([]string{name})
		r.Set(&role, value)
	}
	return r
}

func TestANameMeansWhatItsPlaceAllows(t *testing.T) {
	for name, want := range map[string]Field{
		"statusCode": Status, "http.response.status_code": Status, "context.mall_id": Key, "upstream_http_retry_after": Header,
		"headers.x-ratelimit-remaining": Header, "headers.date": Date, "headers.status": None, "req.headers.authorization": Credential,
		"body.status": Code, "body.key": None, "body.access_token": Secret, "body.usage.total_tokens": Tokens, "cookies.session": Secret,
		"product.key": None, "service_name": Job, "ServiceName": None, "max_output_tokens": None,
	} {
		if got := new(Resolver).Resolve([]string{name}).Field; got != want {
			t.Errorf("%s is field %d, want %d", name, got, want)
		}
	}
}

func TestTheSurestNameWinsAField(t *testing.T) {
	for name, c := range map[string]struct {
		mapped map[string]string
		pairs  []string
		want   call.Status
	}{
		"the better spelling first": {nil, []string{"status=429", "upstream_status=200"}, 429},
		"the better spelling last":  {nil, []string{"upstream_status=200", "status=429"}, 429},
		"the shallower name":        {nil, []string{"job.status=200", "status=429"}, 429},
		"the user's own name":       {map[string]string{"status": "rc"}, []string{"status=200", "rc=429"}, 429},
		"a placeholder":             {nil, []string{"status=-", "upstream_status=429"}, 429},
		"a word":                    {nil, []string{"status=done"}, 0},
	} {
		if got := recordOf(t, c.mapped, c.pairs...).StatusCode(); got != c.want {
			t.Errorf("%s: %d, want %d", name, got, c.want)
		}
	}
}

func TestAnUnknownFieldCannotBeMapped(t *testing.T) {
	for _, fields := range []map[string]string{{"colour": "c"}, {"status": ""}} {
		if _, err := NewResolver(fields, ""); err == nil {
			t.Errorf("%v is taken", fields)
		}
	}
}

func TestOnlyStatusesOfHTTPAreRead(t *testing.T) {
	for text, want := range map[string]bool{
		"429": true, "429 Too Many Requests": true, "429.0": true, "000": true, "499": true, "529": true,
		"4290": false, "42": false, "299": false, "100": false, "600": false, "4xx": false,
	} {
		if _, ok := StatusOf(text); ok != want {
			t.Errorf("%q: %v", text, ok)
		}
	}
	if !recordOf(t, nil, "status=999").BadStatus || recordOf(t, nil, "status=done").BadStatus {
		t.Error("only a number that is no status is a bad one")
	}
}

func TestADurationTakesItsUnitFromItsNameOrValue(t *testing.T) {
	const unknown = -1
	for pair, want := range map[string]time.Duration{
		"duration_ms=48": 48 * time.Millisecond, "request_time=0.25": 250 * time.Millisecond, "elapsed=48 ms": 48 * time.Millisecond,
		"duration=PT1.5S": 1500 * time.Millisecond, "elapsed=0:01:02.5": 62500 * time.Millisecond, "time=12ms": 12 * time.Millisecond,
		"duration=48": unknown, "duration_s=90000": unknown, "duration_ms=-1": unknown, "time=2026-12-25T15:00:00Z": unknown,
	} {
		if got, ok := recordOf(t, nil, pair).Span(); ok != (want != unknown) || ok && got != want {
			t.Errorf("%s: %v, %v", pair, got, ok)
		}
	}
}

func TestAWrappedLineWinsOverItsWrapper(t *testing.T) {
	r := recordOf(t, nil, "time=2026-12-25T15:00:00Z", "job=shipper", "env=prod", "msg=text")
	r.Wrap()
	r.Offer(Job, "sync")
	if r.Get(Job) != "sync" || r.Get(Env) != "prod" || r.Has(Time) || !r.Has(OuterTime) || r.Has(Message) {
		t.Errorf("%+v", r)
	}
}

func TestAbsorbAddsOnlyWhatIsMissing(t *testing.T) {
	r := recordOf(t, nil, "status=429", "path=/x", "retry-after=3")
	r.Absorb(recordOf(t, nil, "status=503", "url=https://h/x", "duration_ms=5", "retry-after=3", "msg=slow down"))
	took, _ := r.Span()
	if r.StatusCode() != 429 || r.Get(URL) != "https://h/x" || took != 5*time.Millisecond || len(r.Headers) != 1 || r.Get(Body) != "\nslow down" {
		t.Errorf("%+v", r)
	}
}

func TestAnOverrideThatIsNoValueKeepsTheOldOne(t *testing.T) {
	for value, want := range map[string]call.Status{"429": 429, "soon": 200, "-": 200} {
		r, role := recordOf(t, nil, "status=200"), new(Resolver).GroupRole("status")
		r.Override(&role, value)
		if got := r.StatusCode(); got != want {
			t.Errorf("%s: %d, want %d", value, got, want)
		}
	}
}
