//go:build unix

package runtest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"ratetop/internal/screen"
)

func TestAProgramBehavesAsWithoutRatetop(t *testing.T) {
	for name, command := range map[string][]string{
		"input, output and status": {"sh", "-c", `read line; echo "out $line $TERM"; echo err >&2; exit 7`},
		"a broken pipe":            {"sh", "-c", "yes | head -1"},
		"Node's order of tasks":    {"node", "-e", "Promise.resolve().then(() => console.log(2)); process.nextTick(() => console.log(1, require.cache))"},
		"Node's exception":         {"node", "-e", "require('http').get(process.env.CLOSED)"},
		"the user's NODE_OPTIONS":  {"node", "-p", "process.title"},
		"Python's path":            {python, "-c", "import sys; print(sys.path, getattr(sys, 'customized', 0))"},
		"Python's traceback":       {python, "-c", "import os, urllib.request as r; r.urlopen(os.environ['CLOSED'])"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			if command[0] != "sh" {
				need(t, command[0], "--version")
			}
			check(t, os.WriteFile(u.temp+"/sitecustomize.py", []byte("import sys; sys.customized = 1"), 0o600))
			u.env = append(u.env, "PYTHONPATH="+u.temp, "NODE_OPTIONS=--title=own", "TERM=vt100", "CLOSED=http://"+u.refusing())
			want, got := u.do(command...), u.do(underRun(command...)...)
			if got.status != want.status || got.stdout != want.stdout || !strings.HasPrefix(got.stderr, want.stderr) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
			u.leftNothing()
		})
	}
}

func TestItSaysWhyThereIsNoCall(t *testing.T) {
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"--", "no-such-program"}, 127, "not found"},
		{[]string{"--", "./no-such-program"}, 127, "no such file"},
		{[]string{"--", "./helper.py"}, 126, "permission denied"},
		{nil, 2, "give a command"},
		{[]string{"--save", "no/such/folder", "--", "true"}, 2, "--save"},
		{[]string{"--save", os.DevNull, "--", "true"}, 2, "no regular file"},
		{[]string{"--limit", "nonsense", "--", "true"}, 2, "--limit"},
		{[]string{"--", "sh", "-c", "kill -TERM $$"}, 143, "not hooked"},
		{[]string{"--", python, "-I", "-c", "pass"}, 0, "not hooked"},
		{[]string{python, "-c", "pass"}, 0, "the hook loaded"},
		{[]string{"node", "-e", "0"}, 0, "the hook loaded"},
	} {
		t.Run(strings.Join(c.args, " "), func(t *testing.T) {
			u := newUser(t)
			if c.status == 0 {
				need(t, "node", "--version")
				need(t, python, "--version")
			}
			got := u.do(append([]string{binary, "run"}, c.args...)...)
			if got.status != c.status || got.stdout != "" || !strings.Contains(got.stderr, c.says) || strings.Contains(got.stderr, "malformed") {
				t.Errorf("%+v", got)
			}
			u.leftNothing()
		})
	}
}

func TestAScriptWithNoShebangRunsInTheShell(t *testing.T) {
	u := newUser(t)
	// Another process writes it: a descriptor of this one could leak into a parallel test's child, and make the file busy.
	u.do("sh", "-c", `echo 'echo "ran $1"; exit 3' >"$0"; chmod +x "$0"`, u.temp+"/job")
	if got := u.do(underRun(u.temp+"/job", "nightly")...); got.status != 3 || got.stdout != "ran nightly\n" {
		t.Errorf("%+v", got)
	}
}

func TestAnInterruptThatEndsTheProgramEndsRatetopAlike(t *testing.T) {
	u := newUser(t)
	if signal.Ignored(os.Interrupt) {
		t.Skip("the tests run with SIGINT ignored")
	}
	cmd, _, _ := u.converse(underRun("sh", "-c", "echo; exec cat")...)
	check(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
		t.Errorf("got %v", err)
	}
	u.leftNothing()
}

func TestAnErrorOfTheProgramsSignalHandlerPassesThroughTheHook(t *testing.T) {
	u := newUser(t)
	need(t, python, "--version")
	// The hook writes its line with os.write, so the signal comes while it runs.
	script := `import os, signal, sys, urllib.request
def ring(*_): raise LookupError("deadline")
signal.signal(signal.SIGALRM, ring)
os.write = lambda *_: signal.raise_signal(signal.SIGALRM)
urllib.request.urlopen(sys.argv[1])`
	if got := u.do(underRun(python, "-c", script, u.mock(false))...); !strings.Contains(got.stderr, "LookupError: deadline") {
		t.Errorf("%+v", got)
	}
}

func TestDenoRunsAndIsNamedAsUnseen(t *testing.T) {
	u := newUser(t)
	check(t, os.WriteFile(u.temp+"/job.mjs", []byte(`console.log("ran")`), 0o600))
	u.env = append(u.env, "DENO_NO_UPDATE_CHECK=1")
	got := u.do(underRun(newest(t, "deno"), "run", "--no-prompt", u.temp+"/job.mjs")...)
	if got.stdout != "ran\n" || !strings.Contains(got.stderr, "No hook runs in deno") {
		t.Errorf("%+v", got)
	}
}

func TestTheOptionsOfAnEnvFileHoldBesideTheHook(t *testing.T) {
	for name, prefix := range map[string][]string{"the command": nil, "its child": {"sh", "-c", `"$@"`, "sh"}} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			check(t, os.WriteFile(u.temp+"/env", []byte("A=1\nNODE_OPTIONS='--title=own' # a comment\n"), 0o600))
			script := "console.log(process.title); fetch(process.argv[1])"
			got, events := u.capture(append(prefix, newest(t, "node"), "--env-file", u.temp+"/env", "-e", script, u.mock(false)))
			if got.stdout != "own\n" || len(events) != 1 || strings.Contains(got.stderr, "--env-file") {
				t.Errorf("%+v, %+v", got, events)
			}
		})
	}
}

func TestCallsAreSeenAfterTheProgramChangesItsUser(t *testing.T) {
	u := newUser(t)
	if os.Geteuid() != 0 {
		t.Skip("only root can change its user")
	}
	need(t, python, "--version")
	script := "import os, sys; os.setuid(65534); import urllib.request; urllib.request.urlopen(sys.argv[1])"
	if got, events := u.capture([]string{python, "-c", script, u.mock(false)}); len(events) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestAProcessWithoutAHookIsNamedWithItsSnippet(t *testing.T) {
	for name, want := range map[string]string{
		"curl": "in curl, so any calls of its own are missing unless it logs them with `ratetop snippet curl`.", "php8.2": "`ratetop snippet guzzle`",
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			if runtime.GOOS != "linux" {
				t.Skip("only Linux tells of descendants")
			}
			// A shell under the program's name stands in for it, and stays until the dashboard has named it.
			terminal := u.onTerminal(underRun("sh", "-c", `cp /bin/sh "$0"; "$0" -c 'sleep 600; :'; :`, filepath.Join(u.temp, name))...)
			check(t, terminal.Await("No hook runs in "+strings.TrimSuffix(name, "8.2")))
			check(t, terminal.Type("q"))
			check(t, terminal.Await("Stop it and quit?"))
			check(t, terminal.Type("y"))
			check(t, terminal.Await("ratetop: No hook runs"))
			_ = terminal.Cmd.Wait() // with the status of the stopped program
			if !strings.Contains(terminal.Raw(), want) {
				t.Error(terminal.Raw())
			}
		})
	}
}

func TestTheProgramRunsWhenNothingCanBeWritten(t *testing.T) {
	u := newUser(t)
	u.env = append(u.env, "TMPDIR="+u.temp+"/missing")
	if got := u.do(underRun("sh", "-c", "echo ran; exit 3")...); got.status != 3 || got.stdout != "ran\n" || !strings.Contains(got.stderr, "no hook") {
		t.Errorf("%+v", got)
	}
}

// converse starts a command and waits for its first line.
func (u *user) converse(words ...string) (*exec.Cmd, io.WriteCloser, *bufio.Reader) {
	cmd := u.command(words...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal that the tests may run in
	in, err := cmd.StdinPipe()
	check(u.t, err)
	pipe, err := cmd.StdoutPipe()
	check(u.t, err)
	check(u.t, cmd.Start())
	u.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	out := bufio.NewReader(pipe)
	_, err = out.ReadString('\n')
	check(u.t, err)
	return cmd, in, out
}

func TestASignalReachesTheProgram(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGUSR1} {
		t.Run(s.String(), func(t *testing.T) {
			u := newUser(t)
			need(t, python, "--version")
			// Not a handler: Python would run none for a signal that came just before a blocking read.
			script := fmt.Sprintf("import signal, sys; s = [%d]; signal.pthread_sigmask(signal.SIG_BLOCK, s); print(flush=True); sys.exit(signal.sigwait(s))", s)
			cmd, _, _ := u.converse(underRun(python, "-c", script)...)
			check(t, cmd.Process.Signal(s))
			if err := cmd.Wait(); cmd.ProcessState.ExitCode() != int(s) {
				t.Errorf("got %v", err)
			}
			u.leftNothing()
		})
	}
}

func TestAnIgnoredHangUpStaysIgnored(t *testing.T) {
	u := newUser(t)
	if got := u.do("sh", "-c", `trap '' HUP; "$0" run -- sh -c 'kill -HUP $$; echo alive'`, binary); got.stdout != "alive\n" {
		t.Errorf("%+v", got)
	}
}

func TestTheProgramGoesOnWhenRatetopIsStoppedOrKilled(t *testing.T) {
	for _, s := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		t.Run(s.String(), func(t *testing.T) {
			u := newUser(t)
			client := u.client("node fetch", request{URL: u.mock(false)})
			cmd, in, out := u.converse(append(underRun("sh", "-c", `echo; read go; exec "$@"`, "sh"), client...)...)
			check(t, cmd.Process.Signal(s))
			check(t, in.Close())
			if line, err := out.ReadString('\n'); line != "200 \n" {
				t.Errorf("got %q, %v", line, err)
			}
		})
		t.Run(s.String()+" on a terminal", func(t *testing.T) {
			u := newUser(t)
			gate := filepath.Join(u.temp, "gate")
			check(t, syscall.Mkfifo(gate, 0o600))
			// The outer shell keeps the terminal open. The output is more than any buffer on its way holds.
			terminal := u.onTerminal(append([]string{"sh", "-c", `"$@"; read go`, "sh"},
				underRun("sh", "-c", `echo $PPID >"$0"; read go <"$0"; head -c 6000000 /dev/zero; echo $? >"$0"`, gate)...)...)
			check(t, terminal.Await("under Output"))
			var pid int
			text, err := os.ReadFile(gate)
			check(t, err)
			_, err = fmt.Sscan(string(text), &pid)
			check(t, err)
			check(t, syscall.Kill(pid, s))
			if s == syscall.SIGSTOP {
				t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGKILL) })
			}
			check(t, os.WriteFile(gate, []byte("\n"), 0o600))
			if status, err := os.ReadFile(gate); string(status) != "0\n" {
				t.Errorf("printing ended with %q, %v", status, err)
			}
		})
	}
}

func (u *user) onTerminal(words ...string) *screen.Terminal {
	terminal, err := screen.Start(u.command(words...), 80, 24)
	check(u.t, err)
	u.t.Cleanup(terminal.Close)
	return terminal
}

func TestTheDashboardStaysOpenWhenTheProgramEnds(t *testing.T) {
	u := newUser(t)
	call := request{URL: u.mock(false), Headers: bearer}
	terminal := u.onTerminal(append(underRun("sh", "-c", `"$@"; echo oops >&2; exit 3`, "sh"), u.client("python requests", call, call, call)...)...)
	check(t, terminal.Await(fingerprint(token), "BUCKET", "ended with status 3"))
	check(t, terminal.Type("8"))
	check(t, terminal.Await("429 b''", "oops"))
	if err := terminal.Quit(); terminal.Cmd.ProcessState.ExitCode() != 3 || strings.Contains(terminal.Raw(), token) {
		t.Errorf("%v: %s", err, terminal.Raw())
	}
	u.leftNothing()
}

func TestQuittingAsksBeforeItStopsTheProgram(t *testing.T) {
	u := newUser(t)
	terminal := u.onTerminal(underRun("sh", "-c", `trap 'exit 9' TERM; echo working; sleep 60 & wait`)...)
	for _, step := range [][]string{{"", "under Output"}, {"8", "working"}, {"q", "Stop it and quit?"}, {"n1", "Waiting for the first call"}, {"q", "Stop it and quit?"}} {
		check(t, terminal.Type(step[0]))
		check(t, terminal.Await(step[1]))
	}
	check(t, terminal.Type("y"))
	if err := terminal.Cmd.Wait(); terminal.Cmd.ProcessState.ExitCode() != 9 {
		t.Errorf("got %v", err)
	}
	u.leftNothing()
}

func TestControlCReachesTheProgramOnce(t *testing.T) {
	u := newUser(t)
	need(t, python, "--version")
	// SIGUSR1 goes the way of a forwarded SIGINT, and so comes after it.
	script := `import os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGUSR1])
print("ready", file=sys.stderr)
signal.sigwait([signal.SIGINT])
os.kill(os.getppid(), signal.SIGUSR1)
signal.sigwait([signal.SIGUSR1])
print("pending:", len(signal.sigpending()), file=sys.stderr)`
	terminal := u.onTerminal(append([]string{"sh", "-c", `exec "$@" >/dev/null`, "sh"}, underRun(python, "-c", script)...)...)
	check(t, terminal.Await("ready"))
	check(t, terminal.Type("\x03"))
	check(t, terminal.Await("pending: 0"))
	check(t, terminal.Cmd.Wait())
}
