// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"ratetop/model/human"
	"ratetop/sources/capture"
)

// version is set when a release is built.
var version string

// The exit statuses.
const (
	exitDone    = 0
	exitFinding = 1
	exitTrouble = 2
)

// A findingError says that --fail-on was met.
type findingError struct{ error }

// An app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	rawLines, all  bool
	settings
}

// Run runs one command line and returns its exit status.
func Run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(args) == 1 && args[0] == capture.RelayArgument {
		capture.Relay(stdin, stdout, stderr)
		return exitDone
	}
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	root := a.root()
	root.SetArgs(append([]string{}, args...))
	err := root.ExecuteContext(context.Background())
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return exitDone
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	a.warn("%v", err)
	if _, ok := errors.AsType[findingError](err); ok {
		return exitFinding
	}
	return exitTrouble
}

func (a *app) root() *cobra.Command {
	root := a.dashboard()
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("ratetop {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w (see `%s --help`)", err, cmd.CommandPath())
	})
	a.addCommonFlags(root)
	root.AddCommand(a.demo(), a.run(), a.snippet(), a.report(), a.events(), a.inspect(), a.whatif(), a.headroom(), a.compare(), a.export(), a.watch(), a.rules())
	return root
}

func (a *app) warn(format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	for i, line := range lines {
		lines[i] = human.Clean(line)
	}
	_, _ = fmt.Fprintln(a.stderr, "ratetop: "+strings.Join(lines, "\n")) // there is nowhere else to say that this failed
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return strings.Trim(info.Main.Version, "()")
	}
	return version
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// isPiped says whether stdin is a pipe or a file, and not a terminal or the null device that cron gives.
func isPiped(stdin io.Reader) bool {
	f, ok := stdin.(*os.File)
	if !ok {
		return stdin != nil
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}
