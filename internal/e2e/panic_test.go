//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/term"

	"ratetop/internal/cli"
	"ratetop/internal/quietterm"
	"ratetop/model"
	"ratetop/model/snapshot"
	"ratetop/sources"
	"ratetop/ui"
)

// panicIn names the part that the test binary is to panic in, in place of running its tests.
const panicIn = "RATETOP_TEST_PANIC"

// A trap panics once its file exists.
type trap string

func (path trap) Read([]byte) (int, error) {
	for {
		if _, err := os.Stat(string(path)); err == nil {
			panic("planted")
		}
		time.Sleep(10 * time.Millisecond)
	}
}

type brokenPast struct{ ui.Feed }

func (brokenPast) At(context.Context, time.Time) (*snapshot.Snapshot, error) { panic("planted") }

func runToPanic(part string) int {
	quietterm.Restore()
	if part == "source" {
		return cli.Run([]string{"-"}, io.MultiReader(strings.NewReader(strings.Repeat(refusal("mall-a"), 100)), trap("spring")), os.Stdout, os.Stderr)
	}
	session, err := sources.Open(sources.Config{Demo: true, Follow: true, Model: model.Options{History: true}})
	if err == nil {
		go func() { _, _ = session.Run(context.Background()) }()
		err = ui.Run(context.Background(), brokenPast{session}, ui.Options{})
	}
	fmt.Println(err)
	return 2
}

func TestAPanicRestoresTheTerminal(t *testing.T) {
	t.Parallel()
	self, err := os.Executable()
	check(t, err)
	for _, part := range []string{"source", "dashboard"} {
		cmd := exec.Command("sh", "-c", `echo ready; read go; `+panicIn+`=$1 "$0"; echo "ended $?"; read go`, self, part)
		cmd.Dir = t.TempDir()
		terminal := start(t, cmd)
		check(t, terminal.Await("ready"))
		before, err := term.GetState(int(terminal.TTY.Fd()))
		check(t, err)
		check(t, terminal.Type("\n"))
		check(t, terminal.Await("mall-a"))
		if part == "source" {
			check(t, os.WriteFile(cmd.Dir+"/spring", nil, 0o600))
		} else {
			check(t, terminal.Type("\x1b[D"))
		}
		check(t, terminal.Await("ended 2"))
		_, afterwards, left := strings.Cut(terminal.Raw(), "\x1b[?1049l")
		if after, _ := term.GetState(int(terminal.TTY.Fd())); !reflect.DeepEqual(after, before) || !left || !strings.Contains(afterwards, "planted") {
			t.Errorf("a panic in the %s leaves the terminal raw, or is not told: %q", part, afterwards)
		}
	}
}
