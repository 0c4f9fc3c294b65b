//go:build linux

package snippettest

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"ratetop/internal/cli"
)

const token = "s3cr3t-Tq7wLm2Xv9Kp4Rz8"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ratetop(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr bytes.Buffer
	if status := cli.Run(args, nil, &stdout, &stderr); status != 0 || stderr.Len() > 0 {
		t.Fatalf("%v: status %d: %s", args, status, &stderr)
	}
	return stdout.String()
}

// A project is a folder with the test programs, and a mock whose bucket of 2 never drains.
type project struct {
	t             *testing.T
	dir, log      string
	plain, secure string // the mock's two addresses
	calls         atomic.Int64
}

// newProject skips the test if a program or a file that it needs is missing. With CI set it fails instead.
func newProject(t *testing.T, needs ...string) *project {
	t.Parallel()
	for _, name := range needs {
		_, notFile := os.Stat(name)
		if _, err := exec.LookPath(name); err != nil && notFile != nil {
			if os.Getenv("CI") != "" {
				t.Fatal(err)
			}
			t.Skip(err)
		}
	}
	p := &project{t: t, dir: t.TempDir()}
	p.log = filepath.Join(p.dir, "the calls.jsonl")
	check(t, os.CopyFS(p.dir, os.DirFS("testdata")))
	plain, secure := httptest.NewServer(p), httptest.NewUnstartedServer(p)
	secure.EnableHTTP2 = true
	secure.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	secure.StartTLS()
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	p.plain, p.secure = plain.URL, secure.URL
	p.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})))
	return p
}

func (p *project) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Set-Cookie", "session="+token)
	w.Header().Set("X-RateLimit-Client", "for "+r.Header.Get("Authorization"))
	switch r.URL.Path {
	case "/drop":
		panic(http.ErrAbortHandler)
	case "/moved":
		w.Header().Set("Location", "/orders")
		w.WriteHeader(http.StatusFound)
	case "/overloaded":
		w.WriteHeader(529)
	case "/busy-once":
		if p.calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	case "/orders":
		n := p.calls.Add(1)
		w.Header().Set("X-Api-Call-Limit", fmt.Sprintf("%d/2", min(n, 2)))
		if n > 2 {
			w.Header().Set("Retry-After", fmt.Sprint(10*n))
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}
	_, _ = io.WriteString(w, "private answer")
}

func (p *project) write(name, content string) {
	p.t.Helper()
	check(p.t, os.WriteFile(filepath.Join(p.dir, name), []byte(content), 0o600))
}

func (p *project) paste(snippet, file string) { p.write(file, ratetop(p.t, "snippet", snippet)) }

type result struct {
	status         int
	stdout, stderr string
}

// run starts a command with an empty bucket. An empty log leaves RATETOP_LOG unset.
func (p *project) run(log string, words ...string) result {
	p.t.Helper()
	p.calls.Store(0)
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = p.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir}
	if log != "" {
		cmd.Env = append(cmd.Env, "RATETOP_LOG="+log)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("private question"), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		p.t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// An event is a call as `ratetop events` prints it.
type event struct {
	Key, Job, Method, URL, Endpoint string
	Status                          int
	Wait                            float64 `json:"retry_after_s"`
	Limits                          []struct{ Used, Limit float64 }
}

// reply is what the mock decides of a call: its status, wait and bucket.
func (e event) reply() string { return fmt.Sprint(e.Status, e.Wait, e.Limits) }

// events reads the log, which must hold no body and none of the secrets.
func (p *project) events(secrets ...string) (events []event) {
	p.t.Helper()
	written, err := os.ReadFile(p.log)
	check(p.t, err)
	for _, secret := range append(secrets, token, "private") {
		if secret != "" && bytes.Contains(written, []byte(secret)) {
			p.t.Errorf("%s is in:\n%s", secret, written)
		}
	}
	for line := range bytes.Lines(written) {
		if !json.Valid(line) {
			p.t.Errorf("no JSON: %s", line)
		}
	}
	for line := range strings.Lines(ratetop(p.t, "events", p.log)) {
		var e event
		check(p.t, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

func replies(events []event) string {
	var list []string
	for _, e := range events {
		list = append(list, e.reply())
	}
	return strings.Join(list, ", ")
}
