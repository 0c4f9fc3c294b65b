package parse

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"ratetop/model/call"
)

const (
	chatURL       = "https://api.openai.com/v1/chat/completions"
	claudeURL     = "https://api.anthropic.com/v1/messages"
	geminiURL     = "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.0-flash-001:generateContent"
	azureURL      = "https://acme.openai.azure.com/openai/deployments/support/chat/completions"
	shopifyURL    = "https://a.myshopify.com/admin/api/graphql.json"
	plainURL      = "https://api.example.com/x"
	chatUsage     = `"usage":{"prompt_tokens":90,"completion_tokens":10,"total_tokens":100,"prompt_tokens_details":{"cached_tokens":64}}`
	limitHeaders  = `"headers":{"x-ratelimit-limit":"5000","x-ratelimit-remaining":"4900"}`
	tokenHeaders  = `"headers":{"x-ratelimit-limit-tokens":"30000","x-ratelimit-remaining-tokens":"9000","x-ratelimit-reset-tokens":"42s"}`
	throttleState = `"throttleStatus":{"maximumAvailable":2000.0,"currentlyAvailable":626,"restoreRate":100.0}`
	shopifyDenial = `{"errors":[{"extensions":{"code":"THROTTLED"}}],"extensions":{"cost":{"requestedQueryCost":752,"actualQueryCost":null,` + throttleState + `}}}`
)

func post(url string, status int, fields string) string {
	return fmt.Sprintf(`{"time":"2026-12-25T15:00:00Z","method":"POST","url":%q,"status":%d,%s}`+"\n", url, status, fields)
}

func bodyText(text string) string { return `"body":` + strconv.Quote(text) }

func refusal(message string) string { return bodyText(`{"error":{"message":"` + message + `"}}`) }

func costText(c *call.Call) string {
	if c.Cost == nil {
		return ""
	}
	text := c.Cost.Model
	for i, n := range []float64{c.Cost.Tokens, c.Cost.Input, c.Cost.Output, c.Cost.Points} {
		if n != call.Unknown {
			text += fmt.Sprintf(" %s=%v", []string{"tokens", "in", "out", "points"}[i], n)
		}
	}
	return strings.TrimSpace(text)
}

// costs maps a log of one call to its cost.
var costs = map[string]string{
	post(chatURL, 200, `"model":"gpt-4o",`+chatUsage):                                                 "gpt-4o tokens=100 in=90 out=10",
	post(chatURL, 200, `"body":{"model":"gpt-4o-2024-08-06",`+chatUsage+`}`):                          "gpt-4o tokens=100 in=90 out=10",
	post(chatURL, 200, `"response":{"body":{"model":"gpt-4o",`+chatUsage+`}}`):                        "gpt-4o tokens=100 in=90 out=10",
	post(plainURL, 200, bodyText(`{"model":"m","choices":[{"total_tokens":7}],`+chatUsage+`}`)):       "m tokens=100 in=90 out=10",
	post(chatURL, 200, bodyText(`{'model': 'o3', 'usage': {'input_tokens': 9, 'output_tokens': 1}}`)): "o3 tokens=10 in=9 out=1",
	post(chatURL, 200, `"headers":{"openai-model":"gpt-4-0613"},"prompt_tokens":"1,200"`):             "gpt-4 tokens=1200 in=1200",
	post(chatURL, 200, `"request":{"body":{"model":"a","max_tokens":5}},"response":{"model":"b"}`):    "a",
	post(azureURL, 200, `"model":"gpt-4o",`+chatUsage):                                                "support tokens=100 in=90 out=10",
	post(azureURL, 429, `"job":"j"`):                                                                  "support",

	post(claudeURL, 200, `"model":"claude-3-5-sonnet-20241022","usage":{"input_tokens":10,"cache_creation_input_tokens":200,`+
		`"cache_read_input_tokens":9000,"output_tokens":5}`): "claude-3-5-sonnet tokens=215 in=210 out=5",
	post(plainURL, 200, `"usage":{"prompt_tokens":210,"cache_creation_input_tokens":200,"completion_tokens":5,"total_tokens":215}`): "tokens=215 in=210 out=5",
	post(claudeURL, 200, bodyText("event: message_start\n"+`data: {"message":{"model":"claude-opus-4-0","usage":{"input_tokens":25,"output_tokens":1}}}`+
		"\n\nevent: message_delta\n"+`data: {"usage":{"output_tokens":15}}`)): "claude-opus-4 tokens=40 in=25 out=15",
	post(geminiURL, 200, `"usageMetadata":{"promptTokenCount":8,"candidatesTokenCount":2,"totalTokenCount":30}`): "gemini-2.0-flash tokens=30 in=8 out=2",
	post(plainURL, 200, `"attributes":{"gen_ai.request.model":"meta-llama/Llama-3.3-70B-Instruct","gen_ai.usage.input_tokens":9,`+
		`"gen_ai.usage.cache_creation.input_tokens":4,"gen_ai.usage.output_tokens":1}`): "meta-llama/Llama-3.3-70B-Instruct tokens=10 in=9 out=1",
	post(plainURL, 200, `"attributes":[{"key":"gen_ai.usage.input_tokens","value":{"intValue":"9"}}]`): "tokens=9 in=9",

	"method=POST url=/x status=200 model=gpt-4o prompt_tokens=90 completion_tokens=10":                        "gpt-4o tokens=100 in=90 out=10",
	"POST " + chatURL + " 200 model=o3 usage=Usage(completion_tokens=10, prompt_tokens=90, total_tokens=100)": "o3 tokens=100 in=90 out=10",
	"status,url,model,tokens\n200,/x,gpt-4o,100\n":                                                            "gpt-4o tokens=100",

	`2026-12-25T15:00:00Z [log_805f49] sending request {
  options: {
    body: { model: 'gpt-4o', max_tokens: 8, messages: [Array] },
  }
}
2026-12-25T15:00:01Z [log_805f49] post http://h/v1/chat/completions succeeded with status 200 in 180ms
2026-12-25T15:00:01Z [log_805f49] response parsed {
  body: {
    usage: { prompt_tokens: 9, completion_tokens: 1, total_tokens: 10 }
  }
}`: "gpt-4o tokens=10 in=9 out=1",

	// A refusal's figures are what it asked for.
	post(chatURL, 429, `"prompt_tokens":9000`):          "tokens=9000 in=9000",
	post(chatURL, 429, `"model":"o3","total_tokens":0`): "o3",
	post(shopifyURL, 200, `"body":`+shopifyDenial):      "points=752",
	post(shopifyURL, 200, bodyText(shopifyDenial)):      "points=752",

	post(shopifyURL, 200, `"body":{"extensions":{"cost":{"requestedQueryCost":752,"actualQueryCost":46,`+throttleState+`}}}`): "points=46",
	post("https://api.github.com/graphql", 200, bodyText(`{"data":{"rateLimit":{"cost":3}}}`)):                                "points=3",
	post(plainURL, 200, `"headers":{"x-ratelimit-cost":"0"}`):                                                                 "points=0",
	post(plainURL, 200, `"cost":12,`+limitHeaders):                                                                            "points=12",

	// What only looks like a cost or a model.
	post(plainURL, 200, `"cost":12`):                                             "",
	post(plainURL, 200, `"cost":12.50,`+limitHeaders):                            "",
	post(plainURL, 200, `"cost":15000,`+limitHeaders):                            "",
	post(plainURL, 200, `"body":{"cost":12},`+limitHeaders):                      "",
	post(chatURL, 200, `"cost":1,`+tokenHeaders):                                 "",
	post(plainURL, 200, `"model":"Galaxy S24","tokens":["a1","b2"]`):             "",
	post("/apis/apps/v1/deployments/web", 200, `"model":"x"`):                    "",
	post(chatURL, 200, `"device":{"model":"Pixel"},"total_tokens":"[REDACTED]"`): "",
	post(chatURL, 200, `"model":"sk-proj-Ab3dEf6hIj9kLm2nOp5q"`):                 "",
	post(chatURL, 200, `"model":"9f8e7d6c5b4a39281706f5e4d3c2b1a0"`):             "",
	post(chatURL, 200, `"model":"hunter2","api_key":"hunter2"`):                  "",
}

func TestCostIsReadInEverySpelling(t *testing.T) {
	for log, want := range costs {
		// The second line of a shape is read the fast way.
		calls, source := read(t, Options{}, strings.NewReader(log+strings.Repeat(log, strings.Count(log[:1], "{"))), 1<<16)
		if len(calls) == 0 || source.Malformed != 0 {
			t.Fatalf("%s: %+v", log, source)
		}
		saved, _ := read(t, Options{}, strings.NewReader(events(t, calls)), 1<<16)
		for i := range calls {
			if got := costText(&calls[i]); got != want {
				t.Errorf("%s: %q, want %q", log, got, want)
			}
			if got := costText(&saved[i]); got != want || !reflect.DeepEqual(saved[i].Limits, calls[i].Limits) {
				t.Errorf("%s: saved as %q with %v, want %q with %v", log, got, saved[i].Limits, want, calls[i].Limits)
			}
		}
	}
}

func TestAnyFieldCanBeNamedAsACost(t *testing.T) {
	opts := Options{Fields: map[string]string{
		"tokens": "n.all", "input_tokens": "n.up", "output_tokens": "n.down", "cost": "weight", "model": "engine", "attempt": "round",
	}}
	log := post(azureURL, 200, `"n":{"all":9,"up":5,"down":3},"weight":1.5,"engine":"e","round":2,"total_tokens":1`)
	calls, _ := read(t, opts, strings.NewReader(log), 1<<16)
	if got := costText(&calls[0]); got != "e tokens=9 in=5 out=3 points=1.5" || calls[0].Attempt != 2 {
		t.Errorf("%q at attempt %d", got, calls[0].Attempt)
	}
}

func TestABadCostIsMalformedAndItsCallIsKept(t *testing.T) {
	for log, want := range map[string]string{
		post(chatURL, 200, `"total_tokens":-5`):                        "",
		post(chatURL, 200, `"tokens":-5`):                              "",
		post(chatURL, 200, `"total_tokens":1e300`):                     "",
		post(chatURL, 200, `"total_tokens":99999999999999999999`):      "",
		post(chatURL, 200, `"total_tokens":"NaN"`):                     "",
		post(chatURL, 200, `"total_tokens":"9.000"`):                   "",
		post(chatURL, 200, `"model":"o3","total_tokens":"many"`):       "o3",
		post(chatURL, 200, `"prompt_tokens":9,"completion_tokens":-1`): "in=9",
		post(plainURL, 200, `"cost":-3,`+limitHeaders):                 "",
		`{"ratetop":1,"status":200,"tokens":-1,"points":2}` + "\n":     "points=2",
	} {
		calls, source := read(t, Options{}, strings.NewReader("started\n"+log), 1<<16)
		if len(calls) != 1 || source.Malformed != 1 || source.Ignored != 1 || source.Problems[0].Line != 2 {
			t.Fatalf("%s: %+v", log, source)
		}
		if got := costText(&calls[0]); got != want {
			t.Errorf("%s: %q, want %q", log, got, want)
		}
	}
}

func TestAnAliasAndItsReleaseAreOneModel(t *testing.T) {
	for logged, want := range map[string]string{
		"gpt-4o-mini-2024-07-18": "gpt-4o-mini", "gpt-3.5-turbo-0125": "gpt-3.5-turbo", "gpt-4.1": "gpt-4.1",
		"claude-3-7-sonnet-latest": "claude-3-7-sonnet", "claude-3-7-sonnet@20250219": "claude-3-7-sonnet",
		"claude-sonnet-4-5-20250929": "claude-sonnet-4-5", "models/gemini-1.5-pro-002": "gemini-1.5-pro",
		"text-embedding-ada-002-v2": "text-embedding-ada-002", "text-embedding-ada-002": "text-embedding-ada-002",
		"llama3-70b-8192": "llama3-70b-8192", "ft:gpt-4o-2024-08-06:acme::A1b2C3d4": "ft:gpt-4o-2024-08-06:acme::A1b2C3d4",
		"us.anthropic.claude-3-5-haiku-20241022-v1:0": "us.anthropic.claude-3-5-haiku-20241022-v1:0",
	} {
		calls, _ := read(t, Options{}, strings.NewReader(post(chatURL, 200, `"model":"`+logged+`"`)), 1<<16)
		if got := costText(&calls[0]); got != want {
			t.Errorf("%s is named %q, want %q", logged, got, want)
		}
	}
}

// refusals maps a log to its cause, wait, cost and readings.
var refusals = map[string]string{
	post(chatURL, 429, refusal("Rate limit reached for gpt-4o in organization org-a on tokens per min (TPM): Limit 30000, Used 21000, "+
		"Requested 14000. Please try again in 10s.")): "tokens 10s [gpt-4o tokens=14000] tokens 21000/30000 leaky 1m0s",
	post(chatURL, 429, tokenHeaders+`,"retry_after":11,`+refusal("Rate limit reached for o3 in organization org-a on tokens per min (TPM): "+
		"Limit 30000, Used 20990, Requested 14000. Please try again in 9.98s.")): "tokens 11s [o3 tokens=14000] tokens 21000/30000 leaky 1m0s",
	post(chatURL, 429, tokenHeaders+","+refusal("Rate limit reached for o3 in organization org-a on tokens per day (TPD): Limit 90000, Used 89000, "+
		"Requested 2000. Please try again in 16m0.5s.")): "tokens-per-day 16m0.5s [o3 tokens=2000] tokens 21000/30000 leaky 1m0s tokens-per-day 89000/90000 leaky 24h0m0s",
	post(chatURL, 429, refusal("Rate limit reached for o3 in organization org-a on requests per min (RPM): Limit 500, Used 500, Requested 1. "+
		"Please try again in 120ms.")): "requests 120ms [o3] requests 500/500 leaky 1m0s",
	post(chatURL, 429, tokenHeaders+","+refusal("Request too large for gpt-4o in organization org-a on tokens per min (TPM): Limit 30000, "+
		"Requested 45000. The input or output tokens must be reduced.")): "tokens -1ns [gpt-4o tokens=45000] tokens 21000/30000 leaky 1m0s",
	post(chatURL, 429, refusal("Request too large for gpt-4o in organization org-a on tokens per min (TPM): Limit 30000, "+
		"Requested 45000.")): "tokens -1ns [gpt-4o tokens=45000] tokens 0/30000 leaky 1m0s",
	post("https://api.groq.com/openai/v1/chat/completions", 413, refusal("Request too large for model `qwen/qwen3-32b` in organization `o` on "+
		"tokens per minute (TPM): Limit 6000, Requested 9000, please reduce")): "tokens -1ns [qwen/qwen3-32b tokens=9000] tokens 0/6000 leaky 1m0s",
	post(claudeURL, 429, refusal("This request would exceed the rate limit for your organization (a) of 20,000 input tokens per minute.")): "input-tokens -1ns []",
	post(claudeURL, 429, refusal("Number of request tokens has exceeded your per-minute rate limit")):                                      "tokens -1ns []",
	post(chatURL, 429, refusal("You exceeded your current quota: insufficient_quota")):                                                     "billing -1ns []",
	post(chatURL, 403, `"headers":{"x-ratelimit-limit-tokens":"9","x-ratelimit-remaining-tokens":"0"}`):                                    " -1ns [] tokens 9/9 leaky 1m0s",
	post(shopifyURL, 200, `"body":`+shopifyDenial):                                                                                         " -1ns [points=752] cost 1374/2000 leaky 20s",

	"2026-12-25 15:00:00 ERROR openai.RateLimitError: Error code: 429 - {'error': {'message': 'Rate limit reached for gpt-4o in organization org-a " +
		"on tokens per min (TPM): Limit 30000, Used 29000, Requested 1500. Please try again in 1s.'}}": "tokens 1s [gpt-4o tokens=1500] tokens 29000/30000 leaky 1m0s",
}

func TestARefusalSaysWhatItLacked(t *testing.T) {
	for log, want := range refusals {
		calls, _ := read(t, Options{}, strings.NewReader(log), 1<<16)
		if len(calls) != 1 || calls[0].Class != call.Throttled {
			t.Fatalf("%s: %+v", log, calls)
		}
		c := &calls[0]
		got := fmt.Sprintf("%s %s [%s]", c.Cause, c.Wait, costText(c))
		for _, l := range c.Limits {
			got += fmt.Sprintf(" %s %v/%v %s %s", l.Name, l.Used, l.Capacity, l.Algorithm, l.Window)
		}
		if got != want {
			t.Errorf("%s:\n got %s\nwant %s", log, got, want)
		}
	}
}

func TestASteadyLimitKeepsItsWindow(t *testing.T) {
	for name, test := range map[string]struct {
		limit    int
		readings string // remaining and reset
		window   string
	}{
		"a minute":                {500, "499:120ms 500:0s 498:121ms 0:59.9s 250:30s", "1m0s"},
		"a day":                   {10000, "9999:8.64s 9998:9.1s 10000:0s 9000:2h24m 9999:3s", "24h0m0s"},
		"an hour":                 {100, "90:6m 100:0s 99:20s", "1h0m0s"},
		"resets in whole seconds": {60000, "59999:1 59000:1 59999:60 100:60", "1m0s"},
		"resets as dates":         {4000, "3999:2026-12-25T15:00:01Z 3999:2026-12-25T15:09:00Z 4000:2026-12-25T14:59:59Z", "1m0s"},
	} {
		var log strings.Builder
		for reading := range strings.FieldsSeq(test.readings) {
			left, reset, _ := strings.Cut(reading, ":")
			log.WriteString(post(plainURL, 200, fmt.Sprintf(
				`"headers":{"x-ratelimit-limit-requests":%d,"x-ratelimit-remaining-requests":%s,"x-ratelimit-reset-requests":%q}`, test.limit, left, reset)))
		}
		calls, _ := read(t, Options{}, strings.NewReader(log.String()), 64)
		for i := range strings.Fields(test.readings) {
			if l := calls[i].Limits[0]; l.Window.String() != test.window || l.Algorithm != call.LeakyBucket || l.Reset < 0 {
				t.Errorf("%s: reading %d is %+v", name, i, l)
			}
		}
	}
}

func TestTriesAreNumberedFromOne(t *testing.T) {
	var log strings.Builder
	var want []uint8
	for _, line := range []struct {
		fields  string
		attempt uint8
	}{
		{`"job":"a","attempt":1`, 1}, {`"job":"b","attempt":0`, 1}, {`"job":"a","attempt":"2/5"`, 2}, {`"job":"b","attempt":1`, 2},
		{`"retry_count":0`, 1}, {`"request":{"headers":{"X-Stainless-Retry-Count":"2"}}`, 3},
		{`"attempt":3,"x-stainless-retry-count":0`, 3}, {`"attempt":9999`, 254},
		{`"attempt":-1`, 0}, {`"max_retries":3`, 0}, {`"body":{"attempt":4}`, 0},
	} {
		log.WriteString(post(chatURL, 200, line.fields))
		want = append(want, line.attempt)
	}
	calls, _ := read(t, Options{}, strings.NewReader(log.String()), 64)
	saved, _ := read(t, Options{}, strings.NewReader(events(t, calls)), 64)
	for i, attempt := range want {
		if calls[i].Attempt != attempt || saved[i].Attempt != attempt {
			t.Errorf("line %d is attempt %d, saved as %d, want %d", i+1, calls[i].Attempt, saved[i].Attempt, attempt)
		}
	}
}

func TestABodyHashLinksTries(t *testing.T) {
	log := post(chatURL, 429, `"body_hash":"a1"`) + post(chatURL, 200, `"body_hash":"b2"`) + post(chatURL, 200, `"body_hash":"a1"`) +
		post(chatURL, 200, `"response":{"body_hash":"a1"}`)
	c, _ := read(t, Options{}, strings.NewReader(log), 1<<16)
	if c[0].FirstTry == 0 || c[0].FirstTry == c[1].FirstTry || c[0].FirstTry != c[2].FirstTry || c[3].FirstTry != 0 {
		t.Error(c[0].FirstTry, c[1].FirstTry, c[2].FirstTry, c[3].FirstTry)
	}
}
