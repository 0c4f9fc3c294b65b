//go:build unix

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// A limitReq is the setting of nginx's limit_req. It lets burst+1 calls through at once.
type limitReq struct{ perMinute, burst int }

// drawLimitReq draws 2 to 20 calls a second, and a burst of 0 to 30.
func drawLimitReq(seed uint64) limitReq {
	rng := rand.New(rand.NewPCG(seed, 0))
	return limitReq{perMinute: 120 + rng.IntN(1081), burst: rng.IntN(31)}
}

func (l limitReq) rate() float64 { return float64(l.perMinute) / 60 }

// burstOption is empty for no burst, since nginx refuses burst=0.
func (l limitReq) burstOption() string {
	if l.burst == 0 {
		return ""
	}
	return fmt.Sprintf("burst=%d", l.burst)
}

// An nginx is a real one on loopback. It writes its default access log, whose times are whole seconds.
type nginx struct {
	url, accessLog string
	stop           func() // after which the log is whole
}

const nginxConfig = `daemon off;
master_process off;
pid nginx.pid;
error_log stderr crit;
events {}
http {
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  access_log access.log;
  limit_req_zone $binary_remote_addr zone=api:1m rate=%dr/m;
  server {
    listen %s;
    location / { limit_req zone=api %s nodelay; limit_req_status 429; empty_gif; }
  }
}
`

func startNginx(t *testing.T, limit limitReq) nginx {
	t.Helper()
	program, err := exec.LookPath("nginx")
	if err != nil {
		program, err = exec.LookPath("/usr/sbin/nginx")
	}
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("nginx is not installed")
	}
	check(t, err)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	address, dir := listener.Addr().String(), t.TempDir()
	check(t, listener.Close())
	config := filepath.Join(dir, "nginx.conf")
	check(t, os.WriteFile(config, fmt.Appendf(nil, nginxConfig, limit.perMinute, address, limit.burstOption()), 0o600))

	var stderr bytes.Buffer
	cmd := exec.Command(program, "-p", dir, "-c", config)
	cmd.Stderr = &stderr
	check(t, cmd.Start())
	stop := sync.OnceFunc(func() { terminate(cmd) })
	t.Cleanup(stop)

	// nginx writes its pid once it listens.
	for range 3000 {
		if _, err := os.Stat(filepath.Join(dir, "nginx.pid")); err == nil {
			return nginx{"http://" + address, filepath.Join(dir, "access.log"), stop}
		}
		time.Sleep(10 * time.Millisecond)
	}
	stop()
	t.Fatalf("nginx did not start: %s", &stderr)
	return nginx{}
}

// terminate repeats SIGTERM until the program ends. Without a master process, nginx sleeps through a signal that comes
// just before it waits for events. SIGKILL could cost the log its last line.
func terminate(cmd *exec.Cmd) {
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	for {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		select {
		case <-ended:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// A retryingClient fetches orders with a pool of workers, which back off with jitter when they are refused.
type retryingClient struct {
	job             string
	orders, workers int
	rest            time.Duration // of a worker between orders
	pace            time.Duration // the least time from one call's start to the next, retries too

	turn     sync.Mutex
	lastCall time.Time
}

// run fetches every order.
func (c *retryingClient) run(t *testing.T, server nginx) {
	t.Helper()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: c.workers}, Timeout: time.Minute}
	defer client.CloseIdleConnections()
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range c.workers {
		workers.Go(func() {
			for order := taken.Add(1); order <= int64(c.orders); order = taken.Add(1) {
				for try := 0; c.isRefused(t, client, fmt.Sprintf("%s/v1/orders/%d", server.url, 1000+order)); try++ {
					backoff := 200 * time.Millisecond << min(try, 3)
					time.Sleep(backoff + rand.N(backoff/2))
				}
				time.Sleep(c.rest)
			}
		})
	}
	workers.Wait()
}

func (c *retryingClient) isRefused(t *testing.T, client *http.Client, url string) bool {
	c.turn.Lock()
	time.Sleep(time.Until(c.lastCall.Add(c.pace)))
	c.lastCall = time.Now()
	c.turn.Unlock()

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Error(err)
		return false
	}
	request.Header.Set("User-Agent", c.job+"/1.0")
	reply, err := client.Do(request)
	if err != nil {
		t.Error(err)
		return false
	}
	_, _ = io.Copy(io.Discard, reply.Body)
	_ = reply.Body.Close()
	return reply.StatusCode == http.StatusTooManyRequests
}
