//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// haproxyConfig lets each API key make 5 calls in an hour, and lets nobody reach /admin. Both rules answer 403.
const haproxyConfig = `global
  log stdout format raw local0
  nbthread 1
  maxconn 16
defaults
  mode http
  timeout connect 1m
  timeout client 1m
  timeout server 1m
frontend api
  bind fd@3
  log global
  option httplog
  capture request header X-Api-Key len 40
  stick-table type string len 40 size 100 expire 1h store http_req_rate(1h)
  http-request use-service prometheus-exporter if { path /metrics }
  http-request deny if { path /admin }
  http-request track-sc0 req.hdr(X-Api-Key)
  http-request deny if { sc_http_req_rate(0) gt 5 }
  default_backend app
backend app
  server s1 %s
`

// startHAProxy runs a real one on loopback. It inherits a socket that listens already, so nothing waits for it to start.
func startHAProxy(t *testing.T, log *os.File) (url string, stop func()) {
	t.Helper()
	program, err := exec.LookPath("haproxy")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/haproxy")
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("haproxy is not installed")
	}
	check(t, err)

	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(upstream.Close)
	config := filepath.Join(t.TempDir(), "haproxy.cfg")
	check(t, os.WriteFile(config, fmt.Appendf(nil, haproxyConfig, upstream.Listener.Addr()), 0o600))
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	socket, err := listener.File()
	check(t, err)

	cmd := exec.Command(program, "-db", "-f", config)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = log, t.Output(), []*os.File{socket}
	check(t, cmd.Start())
	check(t, socket.Close())
	check(t, listener.Close())
	stop = sync.OnceFunc(func() { terminate(cmd) })
	t.Cleanup(stop)
	return "http://" + listener.Addr().String(), stop
}

func getWithKey(t *testing.T, url, key string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	check(t, err)
	request.Header.Set("X-Api-Key", key)
	reply, err := http.DefaultClient.Do(request)
	check(t, err)
	body, err := io.ReadAll(reply.Body)
	check(t, err)
	check(t, reply.Body.Close())
	return body
}

func TestARealHAProxysRateLimitIsToldFromItsAccessRule(t *testing.T) {
	t.Parallel()
	const credential = "not-a-real-key-7Hq2Lm9Xw4"
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "haproxy.log"))
	check(t, err)
	url, stop := startHAProxy(t, log)
	for _, c := range []struct {
		key, path string
		calls     int
	}{{"acme", "/v1/orders", 12}, {credential, "/v1/orders", 8}, {"globex", "/v1/orders", 2}, {"globex", "/admin", 2}} {
		for range c.calls {
			getWithKey(t, url+c.path, c.key)
		}
	}
	page := filepath.Join(dir, "haproxy.prom")
	check(t, os.WriteFile(page, getWithKey(t, url+"/metrics", ""), 0o600))
	stop()
	check(t, log.Close())

	var report struct {
		Total struct{ Throttled int }
		Keys  []struct {
			Key       string
			Throttled int
		}
	}
	printed := output(t, "report", "-o", "json", log.Name())
	check(t, json.Unmarshal([]byte(printed), &report))
	refused := map[string]int{}
	for _, k := range report.Keys {
		refused[k.Key] = k.Throttled
	}
	if report.Total.Throttled != 10 || refused["acme"] != 7 || refused["globex"] != 0 || strings.Contains(printed, credential) {
		t.Errorf("want 7 refusals for acme and 3 for the credential's fingerprint, got %v", refused)
	}
	if printed := output(t, "report", "-o", "json", page); !strings.Contains(printed, "The gateway denied 12 calls on api") {
		t.Errorf("the metrics page gave no warning: %s", printed)
	}
}
