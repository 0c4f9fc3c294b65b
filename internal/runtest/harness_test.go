//go:build unix

package runtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	token = "s3cr3t-Tq7wLm2Xv9Kp4Rz8"
	// python is the system's, which has the system's packages.
	python = "/usr/bin/python3"
)

var (
	// home has a space in its name. It holds the binary, the programs and the hooks' cache.
	home   string
	binary string
)

func TestMain(m *testing.M) {
	var err error
	home, err = os.MkdirTemp("", "ratetop run ")
	if err == nil {
		// A program that changes its user must be able to read the hooks in it.
		err = errors.Join(os.Chmod(home, 0o755), os.CopyFS(home, os.DirFS("testdata")))
	}
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(home, "ratetop")
	if out, err := exec.Command("go", "build", "-o", binary, "ratetop").CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	code := m.Run()
	_ = os.RemoveAll(home)
	os.Exit(code)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips the test unless the command succeeds. With CI set it fails instead.
func need(t *testing.T, command ...string) {
	t.Helper()
	err := exec.Command(command[0], command[1:]...).Run()
	switch {
	case err == nil:
	case os.Getenv("CI") != "":
		t.Fatalf("%v: %v", command, err)
	default:
		t.Skipf("%v: %v", command, err)
	}
}

// newest returns a program of the folder in which .ci/run installs the newest runtimes and SDKs.
func newest(t *testing.T, program string) string {
	t.Helper()
	path := filepath.Join(cmp.Or(os.Getenv("RATETOP_NEWEST"), "RATETOP_NEWEST is not set"), "bin", program)
	need(t, path, "--version")
	return path
}

func fingerprint(token string) string {
	return fmt.Sprintf("tok-%x", sha256.Sum256([]byte(token)))[:12]
}

// A user runs commands in home, with a temporary folder of their own.
type user struct {
	t    *testing.T
	temp string
	env  []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	temp := t.TempDir()
	return &user{t, temp, []string{
		"PATH=" + os.Getenv("PATH"), "TMPDIR=" + temp, "HOME=" + home, "XDG_CACHE_HOME=" + home + "/cache", "XDG_CONFIG_HOME=" + temp,
	}}
}

func (u *user) command(words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = home, u.env
	return cmd
}

type result struct {
	status         int
	stdout, stderr string
}

func (u *user) do(words ...string) result {
	u.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := u.command(words...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("typed\n"), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

func underRun(words ...string) []string { return append([]string{binary, "run", "--"}, words...) }

func (u *user) leftNothing() {
	u.t.Helper()
	if left, _ := filepath.Glob(u.temp + "/ratetop-*"); len(left) > 0 {
		u.t.Errorf("left %v", left)
	}
}

// An event is a call as `ratetop events` prints it.
type event struct {
	Key, Job, Model   string
	Class, Cause, URL string
	Time              time.Time
	Duration          float64 `json:"duration_ms"`
	RequestID         string  `json:"request_id"`
	Status, Attempt   int
	Wait              float64 `json:"retry_after_s"`
	Tokens            float64
	Limits            []struct{ Used, Limit float64 }
}

func (u *user) events(path string) (events []event) {
	u.t.Helper()
	got := u.do(binary, "events", path)
	if got.status != 0 || got.stderr != "" {
		u.t.Fatalf("events: %+v", got)
	}
	for line := range strings.Lines(got.stdout) {
		var e event
		check(u.t, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

type request struct {
	URL     string            `json:"url"`
	Method  string            `json:"method,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    string            `json:"body,omitempty"`
}

// client returns the command that makes the requests with a client such as "node fetch".
func (u *user) client(name string, requests ...request) []string {
	u.t.Helper()
	list, err := json.Marshal(requests)
	check(u.t, err)
	language, client, _ := strings.Cut(name, " ")
	if program, ok := strings.CutPrefix(language, "newest-"); ok {
		script := map[string]string{"node": "/client.mjs", "python": "/client.py"}[program]
		return []string{newest(u.t, program), home + script, client, string(list)}
	}
	if language == "node" {
		need(u.t, "node", "--version")
		return []string{"node", home + "/client.mjs", client, string(list)}
	}
	need(u.t, python, "-c", "import importlib.util as u; assert all(map(u.find_spec, ['requests', 'httpx', 'aiohttp']))")
	return []string{python, home + "/client.py", client, string(list)}
}

// capture runs a command under `ratetop run --save`, and checks that no secret is in what ratetop wrote.
func (u *user) capture(command []string, secrets ...string) (result, []event) {
	u.t.Helper()
	path := filepath.Join(u.temp, "saved calls.jsonl")
	got := u.do(append([]string{binary, "run", "--save", path, "--"}, command...)...)
	saved, err := os.ReadFile(path)
	check(u.t, err)
	if got.status != 0 || strings.Contains(got.stderr, "malformed line") {
		u.t.Fatalf("%+v\n%s", got, saved)
	}
	for _, secret := range append(secrets, token) {
		if written := string(saved) + got.stderr; strings.Contains(written, secret) {
			u.t.Errorf("%s is in:\n%s", secret, written)
		}
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		u.t.Errorf("the saved file is not private: %v", err)
	}
	return got, u.events(path)
}

// refusing returns the address of a port that the test holds, but does not listen on.
func (u *user) refusing() string {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	check(u.t, err)
	syscall.CloseOnExec(socket)
	u.t.Cleanup(func() { _ = syscall.Close(socket) })
	check(u.t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	address, err := syscall.Getsockname(socket)
	check(u.t, err)
	return fmt.Sprintf("127.0.0.1:%d", address.(*syscall.SockaddrInet4).Port)
}

const completion = `{"model":"gpt-4o-2024-08-06","choices":[{"text":"a private answer"}],"usage":{"prompt_tokens":120,"completion_tokens":34,"total_tokens":154}}`

// mock serves an API with a bucket of 2 that never drains, and makes the user's programs trust its certificate.
func (u *user) mock(secure bool) string {
	var calls atomic.Int64
	return u.serve(secure, func(w http.ResponseWriter, r *http.Request) {
		n := calls.Add(1)
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("X-Request-Id", fmt.Sprintf("request-%d", n))
		w.Header().Set("X-Api-Call-Limit", fmt.Sprintf("%d/2", min(n, 2)))
		w.Header().Set("X-RateLimit-Client", "for "+r.Header.Get("Authorization"))
		w.Header().Set("Set-Cookie", "session="+token)
		switch {
		case r.URL.Path == "/drop":
			panic(http.ErrAbortHandler)
		case r.URL.Path == "/v1/chat/completions":
			_, _ = io.WriteString(w, completion[:len(completion)-3]) // in the middle of a count
			_ = http.NewResponseController(w).Flush()
			_, _ = io.WriteString(w, completion[len(completion)-3:])
		case n > 2:
			w.Header().Set("Retry-After", fmt.Sprint(10*n))
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
}

// serve offers HTTP/2 over TLS, which the newest fetch takes.
func (u *user) serve(secure bool, handler http.HandlerFunc) string {
	server := httptest.NewUnstartedServer(handler)
	u.t.Cleanup(server.Close)
	if !secure {
		server.Start()
		return server.URL
	}
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.EnableHTTP2 = true
	server.StartTLS()
	path := filepath.Join(u.temp, "ca.pem")
	check(u.t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	u.env = append(u.env, "NODE_EXTRA_CA_CERTS="+path, "SSL_CERT_FILE="+path, "REQUESTS_CA_BUNDLE="+path)
	return server.URL
}
