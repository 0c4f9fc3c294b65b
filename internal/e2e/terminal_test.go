//go:build unix

package e2e

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/term"

	"ratetop/internal/screen"
	"ratetop/sources/sim"
)

var (
	binary string
	update = flag.Bool("update", false, "draw the README's picture of the dashboard again")
)

func TestMain(m *testing.M) {
	if part := os.Getenv(panicIn); part != "" {
		os.Exit(runToPanic(part))
	}
	dir, err := os.MkdirTemp("", "ratetop-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	binary = filepath.Join(dir, "ratetop")
	if out, err := exec.Command("go", "build", "-o", binary, "ratetop").CombinedOutput(); err != nil {
		log.Fatalf("%v: %s", err, out)
	}
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// command runs the binary for at most a minute. SIGQUIT then makes it print where it is stuck.
func command(t *testing.T, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGQUIT) }
	return cmd
}

func start(t *testing.T, cmd *exec.Cmd) *screen.Terminal {
	t.Helper()
	terminal, err := screen.Start(cmd, 80, 24)
	check(t, err)
	t.Cleanup(terminal.Close)
	return terminal
}

func refusal(key string) string {
	return fmt.Sprintf(`{"time":%q,"job":"주문수집","key":%q,"method":"GET","url":"/orders","status":429,"headers":{"x-api-call-limit":"40/40","retry-after":"60"}}`+"\n",
		time.Now().Format(time.RFC3339Nano), key)
}

func TestTheDashboardFollowsALogAndAnEndpoint(t *testing.T) {
	t.Parallel()
	var refused atomic.Int64
	endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, "api_requests_total{code=\"429\",key=\"scraped\"} %d\n", refused.Load())
	}))
	defer endpoint.Close()
	f, err := os.Create(filepath.Join(t.TempDir(), "app.log"))
	check(t, err)
	terminal := start(t, command(t, "--interval", "200ms", f.Name(), endpoint.URL))
	check(t, terminal.Await("LIVE", "scraped"))

	refused.Store(731)
	_, err = f.WriteString(refusal("mall-a") + "{\"broken\n" + refusal("mall-a"))
	check(t, err)
	check(t, terminal.Await("mall-a", "BUCKET", "731", "40/40", "38/40"))
	check(t, terminal.Type("3"))
	check(t, terminal.Await("주문수집"))
	check(t, terminal.Type("6"))
	check(t, terminal.Await("broken JSON"))
	endpoint.Close()
	check(t, terminal.Await("failing"))
	check(t, terminal.Quit())
	check(t, f.Close())
}

func TestKeysWorkWhileStdinIsAPipe(t *testing.T) {
	t.Parallel()
	cmd := command(t)
	cmd.Stdin = strings.NewReader(refusal("piped\x1b]0;title\x07"))
	terminal := start(t, cmd)
	check(t, terminal.Await("piped"))
	check(t, terminal.Type("2"))
	check(t, terminal.Await("GET /orders"))
	check(t, terminal.Quit())
	if raw := terminal.Raw(); strings.Contains(raw, "\x1b]") || strings.Contains(raw, "\x1b[6n") {
		t.Errorf("the terminal was asked for its colours, or got the log's escape: %q", raw)
	}
}

func TestFromTheFirstScreenToAPostmortem(t *testing.T) {
	t.Parallel()
	log, err := filepath.Abs("../../testdata/incidents/cron-pileup.jsonl")
	check(t, err)
	cmd := command(t, "--tz", "UTC", log)
	cmd.Dir = t.TempDir()
	terminal := start(t, cmd)
	for _, step := range [][]string{
		{"", "REPLAY", "mall705"}, {"n", "21:00:"}, {"n", "22:00:"}, {"\r", "shipping-poll", "member-export", "재고연동"}, {"\x1b[B\r", "429"},
		{"\r", "request id"}, {"s", "ratetop-postmortem-"},
	} {
		check(t, terminal.Type(step[0]))
		check(t, terminal.Await(step[1:]...))
	}
	if saved, _ := filepath.Glob(filepath.Join(cmd.Dir, "ratetop-postmortem-*")); len(saved) != 2 {
		t.Errorf("saved %v", saved)
	}
	check(t, terminal.Quit())
}

func TestASignalRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		// The shell keeps the terminal open after ratetop has gone.
		terminal := start(t, exec.Command("sh", "-c", `echo ready; read go; "$0" demo </dev/tty & echo $! >"$1"; wait; echo ended; read go`, binary, filepath.Join(t.TempDir(), "pid")))
		check(t, terminal.Await("ready"))
		before, err := term.GetState(int(terminal.TTY.Fd()))
		check(t, err)
		check(t, terminal.Type("\n"))
		check(t, terminal.Await("mall-a"))
		var pid int
		text, err := os.ReadFile(terminal.Cmd.Args[len(terminal.Cmd.Args)-1])
		check(t, err)
		_, err = fmt.Sscan(string(text), &pid)
		check(t, err)
		check(t, syscall.Kill(pid, signal))
		check(t, terminal.Await("ended"))
		if after, _ := term.GetState(int(terminal.TTY.Fd())); !reflect.DeepEqual(after, before) || !strings.Contains(terminal.Raw(), "\x1b[?1049l") {
			t.Errorf("%v leaves the terminal raw, or on its second screen", signal)
		}
	}
}

func TestEventsEndQuietlyWhenTheReaderGoes(t *testing.T) {
	t.Parallel()
	var log, stderr bytes.Buffer
	check(t, sim.NewLoad(sim.JSON, 10, time.Now()).Write(&log, 20_000))
	cmd := command(t, "events")
	cmd.Stdin, cmd.Stderr = &log, &stderr
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	check(t, err)
	check(t, out.Close())
	if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
		t.Errorf("%v: %s", err, &stderr)
	}
}

func TestTheReadmeShowsTheRealDashboard(t *testing.T) {
	t.Parallel()
	terminal, err := screen.Start(command(t, "demo", "--tz", "Asia/Seoul", "--theme", "dark"), 120, 41)
	check(t, err)
	t.Cleanup(terminal.Close)
	shown := []string{"mall-b is blocked by call time until", "Stop catalog-crawl", "who spends", "Retry-After", "why, and what to do"}
	check(t, terminal.Await(append(shown, "q quit")...))

	const path = "docs/dashboard.svg"
	if *update {
		check(t, os.WriteFile("../../"+path, []byte(terminal.SVG("#d8dee9", "#14171c")), 0o600))
	}
	for file, texts := range map[string][]string{"README.md": {path}, path: shown} {
		content, err := os.ReadFile("../../" + file)
		check(t, err)
		for _, text := range texts {
			if !bytes.Contains(content, []byte(text)) {
				t.Errorf("%s lacks %q: run this test with -update", file, text)
			}
		}
	}
}

func TestKeysWorkAfterTheDashboardWasSuspended(t *testing.T) {
	t.Parallel()
	shell := exec.Command("sh", "-i")
	shell.Env = []string{"PS1=ready>", "ENV="}
	terminal := start(t, shell)
	check(t, terminal.Await("ready>"))
	check(t, terminal.Type(binary+" demo\n"))
	check(t, terminal.Await("mall-b"))
	check(t, terminal.Type("\x1a"))
	check(t, terminal.Await("Stopped"))
	check(t, terminal.Type("fg; echo status $?\n"))
	// The dashboard takes the terminal at its start and when it resumes. Taking it once more would lose keys.
	for deadline := time.Now().Add(time.Minute); strings.Count(terminal.Raw(), "\x1b[?1049h") < 2; {
		if time.Now().After(deadline) {
			t.Fatalf("the dashboard did not come back:\n%s", terminal)
		}
		time.Sleep(10 * time.Millisecond)
	}
	check(t, terminal.Type("2"))
	check(t, terminal.Await("ENDPOINT"))
	check(t, terminal.Type("q"))
	check(t, terminal.Await("status 0"))
	if n := strings.Count(terminal.Raw(), "\x1b[?1049h"); n != 2 {
		t.Errorf("the dashboard took the terminal %d times, want 2", n)
	}
}
