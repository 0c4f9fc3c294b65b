package parse

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ratetop/model/call"
)

const (
	stampOfLine = "2026-12-25T15:00:00.100Z "
	fillPattern = `호출한도 (?P<used>\d+)/(?P<limit>\d+)`
)

// outline tells what patterns and tags can set of each call.
func outline(calls []call.Call) string {
	var all []string
	for _, c := range calls {
		text := fmt.Sprint(c.Caller.Value().Key, " ", c.Caller.Value().Job, " ", c.Endpoint.Value(), " ", int(c.Status))
		if c.Duration >= 0 {
			text += fmt.Sprint(" in ", c.Duration)
		}
		if c.Wait >= 0 {
			text += fmt.Sprint(" wait ", c.Wait)
		}
		for _, l := range c.Limits {
			text += fmt.Sprintf(" %s=%v/%v/%v", l.Name, l.Used, l.Capacity, l.Window)
		}
		all = append(all, strings.Join(strings.Fields(strings.TrimPrefix(text, "(unknown)")), " "))
	}
	return strings.Join(all, "; ")
}

func TestPatternsAndTagsAddToWhatIsDetectedAndWin(t *testing.T) {
	by := func(patterns ...string) Options { return Options{Patterns: patterns} }
	cafe24 := func(patterns ...string) Options { return Options{Patterns: patterns, Profile: "cafe24"} }
	tags := Options{Fields: map[string]string{"job": "tag1", "key": "tag2"}}
	const call = "GET /x status=200 "
	for name, c := range map[string]struct {
		opts       Options
		line, want string
	}{
		"the provider's bucket": {cafe24(fillPattern), call + "호출한도 12/40", "app GET /x 200 bucket=12/40/20s"},
		"a no-break space":      {cafe24(fillPattern), call + "호출한도\u00a012/40", "app GET /x 200 bucket=12/40/20s"},
		"a larger bucket":       {cafe24(fillPattern), call + "호출한도 12/80", "app GET /x 200 bucket=12/80/40s"},
		"no size":               {cafe24(`잔여 (?P<remaining>\d+)`), call + "잔여 28", "app GET /x 200 bucket=12/40/20s"},
		"no provider":           {by(fillPattern), call + "호출한도 12/40", "app GET /x 200 requests=12/40/0s"},
		"two limits": {cafe24(fillPattern, `쿼터 (?P<used>[\d,]+)/(?P<limit>[\d,]+)`), call + "호출한도 12/40 쿼터 1,200/3,000",
			"app GET /x 200 bucket=12/40/20s calls=1200/3000/10m0s"},
		"over a header":       {by(fillPattern), call + "x-api-call-limit=3/40 호출한도 12/40", "app GET /x 200 bucket=12/40/20s"},
		"with a header":       {by(`잔여 (?P<remaining>\d+)`), call + "x-ratelimit-limit=60 잔여 50", "app GET /x 200 requests=10/60/0s"},
		"over a longer wait":  {by(`대기 (?P<retry_after>.+초)`), "GET /x status=429 Retry-After=900 대기 1분 30초", "app GET /x 429 wait 1m30s"},
		"over a status":       {by(`상류 (?P<status>\d+)`), call + "상류 429", "app GET /x 429"},
		"the later wins":      {by(`a:(?P<job>\w+)`, `b:(?P<job>\w+)`), call + "a:one b:two", "two GET /x 200"},
		"an unread line":      {by(`결과<(?P<status>\d+)> (?P<duration>\S+)`), "PUT /x 결과<200> 1,200밀리초", "app PUT /x 200 in 1.2s"},
		"each line is a call": {by(`결과<(?P<status>\d+)>`), "결과<429>\n" + stampOfLine + "결과<429>", "app 429; app 429"},
		"no status, no call":  {by(fillPattern), "점검 호출한도 12/40", ""},
		"no HTTP status":      {by(`결과<(?P<status>\d+)>`), "결과<12345>", ""},
		"the next line":       {cafe24(fillPattern), "HTTP/1.1 200 OK\n호출한도 12/40", "app 200 bucket=12/40/20s"},
		"an escaped message":  {by(`몰 (?P<key>\S+)`), `{"url":"/x","status":200,"msg":"\ubab0 a"}`, "a app /x 200"},
		"wrapped lines":       {by(`^R(?P<status>\d+)`), `{"log":"R200\nnoise\nR429\n"}`, "app 200; app 429"},
		"tags":                {tags, "[10:00:00][ 주문 수집][mall-a] " + call, "mall-a 주문 수집 GET /x 200"},
		"an empty tag":        {tags, "x[0][1] ids=[2] [] [mall-a] " + call, "mall-a app GET /x 200"},
		"tags of a message":   {tags, `{"url":"/x","status":200,"a":[1],"msg":"[sync] [mall-a] done"}`, "mall-a sync /x 200"},
		"a tag as the key":    {Options{KeyBy: "tag2"}, "[INFO] [mall-a] key=k " + call, "mall-a app GET /x 200"},
	} {
		calls, _ := read(t, c.opts, strings.NewReader(stampOfLine+c.line), 1<<16)
		if got := outline(calls); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestABadPatternNamesItsCause(t *testing.T) {
	for pattern, want := range map[string]string{
		`(?P<used>\d+`: "missing closing )", `(?P<usd>\d+)`: `unknown group "usd"`, `(\d+)/40`: "no named group", "": "no named group",
	} {
		if _, err := New(Options{Patterns: []string{pattern}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", pattern, err, want)
		}
	}
	_, source := read(t, Options{Patterns: []string{fillPattern}}, strings.NewReader(stampOfLine+"GET /x status=200"), 99)
	if len(source.Warnings) != 1 || !strings.Contains(source.Warnings[0], "no line matches") {
		t.Errorf("a pattern that matches nothing warns %q", source.Warnings)
	}
}

func TestASurveyOffersTheFlagsThatFit(t *testing.T) {
	const fill = ` '호출한도 (?P<used>\d+)/(?P<limit>\d+)'`
	for form, want := range map[string]string{
		"[JOB] [KEY] CALL 호출한도 3/40":                          "--field job=tag1 --field key=tag2 --pattern" + fill,
		"[INFO] [http-nio-8080-exec-1] [ID] [KEY] [JOB] CALL": "--field job=tag5 --field key=tag4",
		"[KEY] CALL attempt 1/3 on 12/25/2026 /a/1/2":         "--field key=tag1",
		"[JOB] CALL key=a x-api-call-limit=3/40":              "--field job=tag1",
		"CALL left=(3 / 40)":                                  `--pattern 'left=\((?P<remaining>\d+) / (?P<limit>\d+)'`,
		"CALL 3/40 calls":                                     `--pattern '(?P<used>\d+)/(?P<limit>\d+) calls'`,
	} {
		var log strings.Builder
		for i := range 60 {
			fields := strings.NewReplacer("JOB", fmt.Sprint("job", i%3), "KEY", fmt.Sprint("mall", i%20), "ID", fmt.Sprint("r", i), "CALL", "GET /x status=200")
			log.WriteString(stampOfLine + fields.Replace(form) + "\n")
		}
		_, source := read(t, Options{Survey: true}, strings.NewReader(log.String()), 512)
		if got := strings.Join(source.Guess.Flags(), " "); got != want {
			t.Errorf("%s: %s, want %s", form, got, want)
		}
	}
}

func TestASurveyHoldsNoCredential(t *testing.T) {
	for _, tag := range []string{
		"[hunter2hunter2hunter2abc]", "token [hunter2]", "password: [hunter2]", "[Bearer hunter2abc]", "[secret=hunter2]", "[hunter2] api_key=hunter2",
		"[https://me:hunter2@h/]", "비밀번호 [hunter2]",
	} {
		_, source := read(t, Options{Survey: true}, strings.NewReader(stampOfLine+"INFO "+tag+" GET /x status=200"), 512)
		if got := fmt.Sprint(source.Tags); strings.Contains(got, "hunter2") || !strings.Contains(got, "tok-") {
			t.Errorf("%s is shown as %s", tag, got)
		}
	}
}

func FuzzPattern(f *testing.F) {
	f.Add(fillPattern, stampOfLine+"[a][b] GET /x status=429 x-api-call-limit=1/80 호출한도 12/40")
	f.Add(`(?P<status>\d+) (?P<duration>\S*)(?P<remaining>\d)?`, `{"time":1790000000,"log":"][ 200 1,5초\n429 3분\n"}`)
	f.Fuzz(func(t *testing.T, pattern, log string) {
		opts := Options{Patterns: []string{pattern}, Fields: map[string]string{"job": "tag1"}, KeyBy: "tag2", Profile: "cafe24", Survey: true}
		if _, err := New(opts); err != nil {
			opts.Patterns = nil
		}
		calls, source := read(t, opts, strings.NewReader(log), 256)
		for _, c := range calls {
			if slices.ContainsFunc(c.Limits, func(l call.Reading) bool { return !(l.Capacity > 0 && l.Used >= 0 && l.Window >= 0) }) {
				t.Errorf("impossible readings: %v", c.Limits)
			}
		}
		for _, flag := range source.Guess.Flags() {
			if offered, ok := strings.CutPrefix(flag, "--pattern "); ok {
				if _, err := New(Options{Patterns: []string{strings.Trim(offered, "'")}}); err != nil || strings.Count(offered, "'") != 2 {
					t.Errorf("%s is offered: %v", flag, err)
				}
			}
		}
	})
}
