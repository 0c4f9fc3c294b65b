//go:build unix

package runtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	clients = []string{
		"node fetch", "node http", "python urllib", "python requests", "python httpx", "python httpx_async", "python aiohttp",
		"newest-node fetch", "newest-node http", "newest-python urllib", "newest-python httpx2", "newest-python httpx2_async",
	}
	bearer = map[string]string{"Authorization": "Bearer " + token}
)

func TestEveryClientGivesTheMocksStatusesAndWaits(t *testing.T) {
	for _, name := range clients {
		for _, secure := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " TLS ", secure), func(t *testing.T) {
				u := newUser(t)
				api := u.mock(secure)
				inHeader, inQuery := request{URL: api + "/orders", Headers: bearer}, request{URL: api + "/orders?api_key=" + token}
				got, events := u.capture(u.client(name, inHeader, inQuery, inHeader, inQuery))
				var seen []string
				for _, e := range events {
					seen = append(seen, fmt.Sprint(e.Status, " ", e.Wait, " ", e.Limits, " ", e.RequestID))
					if e.Key != fingerprint(token) || e.Job != "client" {
						t.Errorf("%+v", e)
					}
				}
				want := []string{"200 0 [{1 2}] request-1", "200 0 [{2 2}] request-2", "429 30 [{2 2}] request-3", "429 40 [{2 2}] request-4"}
				if !slices.Equal(seen, want) {
					t.Errorf("got %q, want %q", seen, want)
				}
				if strings.Count(got.stdout, "\n") != 4 || !strings.Contains(got.stderr, fingerprint(token)) || strings.Contains(got.stderr, "secret-in-log") {
					t.Errorf("%+v", got)
				}
			})
		}
	}
}

func TestACallWithNoResponseIsOneCall(t *testing.T) {
	for _, name := range clients {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			closed := u.refusing()
			command := u.client(name,
				request{URL: u.mock(true) + "/drop", Method: "POST"}, request{URL: "http://" + closed + "/?api_key=" + token}, request{URL: "https://" + closed})
			if name == "node http" && u.do("node", "-p", "parseInt(process.versions.node) < 20").stdout == "true\n" {
				t.Skip("this Node does not tell of failed requests")
			}
			_, events := u.capture(command)
			if len(events) != 3 || slices.ContainsFunc(events, func(e event) bool { return e.Status != 0 }) {
				t.Errorf("%+v", events)
			}
		})
	}
}

func TestThreadsShareAJobAndAnotherScriptIsAnother(t *testing.T) {
	for name, job := range map[string]string{
		"node worker": "client", "node child": "helper",
		"python thread": "client", "python fork": "client", "python spawn": "client", "python child": "helper",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			_, events := u.capture(u.client(name, request{URL: u.mock(false)}))
			if len(events) != 1 || events[0].Job != job {
				t.Errorf("got %+v, want one call of %s", events, job)
			}
		})
	}
}

func TestJobNamesTheCalls(t *testing.T) {
	for _, name := range []string{"node child", "python urllib"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			path := u.temp + "/calls"
			u.do(append([]string{binary, "run", "--job", "주문 sync", "--save", path}, u.client(name, request{URL: u.mock(false)})...)...)
			if events := u.events(path); len(events) != 1 || events[0].Job != "주문 sync" {
				t.Errorf("%+v", events)
			}
		})
	}
}

func TestEachRetryOfALibraryIsANumberedCall(t *testing.T) {
	u := newUser(t)
	call := request{URL: u.mock(false)}
	_, events := u.capture(u.client("python urllib3_retries", call, call, call))
	var attempts []int
	for _, e := range events {
		attempts = append(attempts, e.Attempt)
	}
	if want := []int{0, 0, 0, 2, 3}; !slices.Equal(attempts, want) {
		t.Errorf("got %v, want %v", attempts, want)
	}
}

func TestAnLLMCallHasItsModelAndTokensButNoText(t *testing.T) {
	for name, want := range map[string]string{
		"node fetch": "gpt-4o 154", "node http": "gpt-4o 154",
		"python httpx": "gpt-4o 154", "python httpx_async": "gpt-4o 154", "python requests": "gpt-4o 0",
		"python aiohttp": "gpt-4o 154", "newest-node fetch": "gpt-4o 154", "newest-node http": "gpt-4o 154",
		"newest-python httpx2": "gpt-4o 154", "newest-python httpx2_async": "gpt-4o 154",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			got, events := u.capture(u.client(name, request{
				URL: u.mock(true) + "/v1/chat/completions", Method: "POST", Headers: map[string]string{"X-Stainless-Retry-Count": "1"},
				Body: `{"messages":[{"content":"a private question"}],"model":"gpt-4o"}`,
			}), "private")
			if len(events) != 1 || fmt.Sprint(events[0].Model, " ", events[0].Tokens) != want || events[0].Attempt != 2 {
				t.Errorf("got %+v, want %s", events, want)
			}
			if !strings.Contains(got.stdout, completion) {
				t.Errorf("the program got %s", got.stdout)
			}
		})
	}
}

func TestAKeyHasTheNameThatItHasInALog(t *testing.T) {
	for _, name := range []string{"node fetch", "python urllib"} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			api := u.mock(false)
			requests := []request{{URL: api + "/", Headers: map[string]string{"X-Api-Key": "another-1", "Authorization": "token " + token}}}
			for _, header := range []string{
				"Authorization:Basic dXNlcjpodW50ZXIy", "Authorization:" + token, "Authorization:Bearer undefined", "Authorization:Bearer",
				"Authorization:Bearer ${TOKEN}", "X-Shopify-Access-Token:shpat_0123456789abcdef", "Ocp-Apim-Subscription-Key:hunter2",
				"Authorization:AWS4-HMAC-SHA256 Credential=AKIAEXAMPLE0123/20260101/s3, Signature=hunter2", "Cookie:id=hunter2",
			} {
				name, value, _ := strings.Cut(header, ":")
				requests = append(requests, request{URL: api + "/", Headers: map[string]string{name: value}})
			}
			for _, target := range []string{
				"/?serviceKey=hunter2%2B", "/?key=" + token, "/?key=name", "/?a=1&access_token=" + token + "&sig=hunter2", "/?x=" + token,
				"/?" + token, "/?p=hunter2", "/bot123456:" + token + "/send", "/services/T01/B01/hunter2AbCdEfGhIjKlMnOpQ", "/v1/ghp_0123456789abcdefABCDEF/x", "/" + token,
			} {
				requests = append(requests, request{URL: api + target})
			}
			var log strings.Builder
			for _, r := range requests {
				check(t, json.NewEncoder(&log).Encode(map[string]any{
					"time": "2026-01-01T00:00:00Z", "status": 200, "url": r.URL, "request": map[string]any{"headers": r.Headers},
				}))
			}
			path := filepath.Join(u.temp, "app.log")
			check(t, os.WriteFile(path, []byte(log.String()), 0o600))
			logged := u.events(path)

			got, captured := u.capture(u.client(name, requests...), "hunter2", "dXNlcjpodW50ZXIy", "0123456789abcdef", "AKIAEXAMPLE")
			if len(captured) != len(requests) || len(logged) != len(requests) || strings.Contains(got.stderr, "secret-in-log") {
				t.Fatalf("%d captured and %d logged of %d: %s", len(captured), len(logged), len(requests), got.stderr)
			}
			for i, r := range requests {
				if captured[i].Key != logged[i].Key {
					t.Errorf("%v: %s, but %s in a log", r, captured[i].Key, logged[i].Key)
				}
			}
		})
	}
}

func TestTheHooksStopAtTheCapAndNeverCreateTheFile(t *testing.T) {
	for _, name := range []string{"node fetch", "python urllib"} {
		for script, want := range map[string]string{
			`dd of="$RATETOP_CAPTURE" bs=1 count=0 seek=$RATETOP_CAP; "$@"; wc -c <"$RATETOP_CAPTURE"; : >"$RATETOP_CAPTURE"`: "268435456\n",
			`rm "$RATETOP_CAPTURE"; "$@"; test -e "$RATETOP_CAPTURE" || echo gone`:                                            "gone\n",
			`RATETOP_CAPTURE=/dev/full "$@" && echo done`:                                                                     "done\n",
		} {
			t.Run(name+" "+want, func(t *testing.T) {
				u := newUser(t)
				got := u.do(append(underRun("sh", "-c", script, "sh"), u.client(name, request{URL: u.mock(false)})...)...)
				if got.status != 0 || !strings.HasPrefix(got.stdout, "200 ") || !strings.HasSuffix(got.stdout, want) {
					t.Errorf("%+v", got)
				}
			})
		}
	}
}

func TestARefusalThatTheProgramNeverRetriedIsLost(t *testing.T) {
	u := newUser(t)
	url := u.mock(false)
	got, _ := u.capture(u.client("python requests", request{URL: url + "/a"}, request{URL: url + "/b"}, request{URL: url + "/c"}))
	if !strings.Contains(got.stderr, "1 request lost") {
		t.Error(got.stderr)
	}
}
