package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"ratetop/parse"
	"ratetop/sources"
	"ratetop/sources/capture"
	"ratetop/ui/report"
)

// An exitStatus is that of the program under `run`, which becomes ratetop's.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

const (
	notHooked  = "was not hooked, so no call could be seen. The hooks load in Node and Python only, and not under python -I, -E or -S."
	hookAdvice = "For another program, paste in a logger from `ratetop snippet`, or send its OpenTelemetry spans to `ratetop --otlp 127.0.0.1:4318`."
)

// A runner is one `ratetop run`.
type runner struct {
	*app
	save, job string
	name      string // the program's name without its arguments, which may hold a credential
	file      *capture.File
	program   *capture.Program
}

func (a *app) run() *cobra.Command {
	r := &runner{app: a}
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a Node or Python program, and show the calls that it makes",
		Long: `run starts a program with a hook that sees each HTTP call of Node and Python, also in child processes.
The program needs no change, and its exit status is ratetop's. No body and no credential is written.

On a terminal, the program's output is a view of the dashboard. Otherwise its input and output pass
through, and the report goes to stderr at its end.`,
		Example: `  ratetop run -- node sync.js
  ratetop run --save calls.jsonl -- python3 export.py > export.csv`,
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(words) == 0 {
				return errors.New("give a command, as in `ratetop run -- node sync.js`")
			}
			err := r.run(cmd, words)
			if r.program != nil {
				r.program.RepeatInterrupt()
			}
			return err
		},
	}
	cmd.Flags().SetInterspersed(false) // flags after the command's name are the program's
	cmd.Flags().StringVar(&r.save, "save", "", "keep the calls in this `file`, which ratetop opens like any log;\nan earlier capture is moved aside, and DIR/ gets a new file for each run")
	cmd.Flags().StringVar(&r.job, "job", "", "the job `name` of every call (default: each script's name)")
	a.addScreenFlags(cmd)
	return cmd
}

func (r *runner) run(cmd *cobra.Command, words []string) error {
	cfg, err := r.captureConfig()
	if err != nil {
		return err
	}
	opts, err := r.screenOptions(cmd)
	if err != nil {
		return err
	}
	r.name = filepath.Base(words[0])
	program, err := capture.Command(words)
	if err != nil {
		return r.cannotStart(err)
	}
	program.Stdin, program.Stdout, program.Stderr = r.stdin, r.stdout, r.stderr

	r.file, err = capture.Create(r.save)
	if err != nil && r.save != "" && !errors.Is(err, syscall.ENOSPC) {
		return fmt.Errorf("--save: %w", err)
	}
	if err != nil {
		return r.runUnhooked(program, err)
	}
	defer func() { r.warnOf(r.file.Close()) }()
	if r.file.Earlier != "" {
		r.warn("moved the earlier capture to %s", r.file.Earlier)
	}
	variables, err := r.file.Environment(words, r.job)
	if err != nil {
		return r.runUnhooked(program, err)
	}
	program.Env = append(os.Environ(), variables...)
	cfg.Sources = []string{r.file.Path}
	if isTerminal(r.stdout) {
		return r.runWithDashboard(cmd.Context(), program, cfg, opts)
	}
	return r.runWithReport(cmd.Context(), program, cfg)
}

// captureConfig checks the flags before the program starts. The caller sets the source.
func (r *runner) captureConfig() (sources.Config, error) {
	cfg, err := r.configure([]string{os.DevNull})
	if err != nil {
		return cfg, err
	}
	if cfg.OTLP != "" && !isTerminal(r.stdout) {
		return cfg, errors.New("run takes --otlp only on a terminal")
	}
	// The user's formats and fields are for the user's logs, and stdin is the program's.
	cfg.Parse.Format, cfg.Parse.Fields, cfg.Encoding, cfg.Stdin = "", nil, "", nil
	_, err = parse.New(cfg.Parse)
	return cfg, err
}

func (r *runner) cannotStart(err error) error {
	r.warn("%v", err)
	return exitStatus(capture.FailureStatus(err))
}

// warnOf prints an error of ratetop's own. Once the program runs, such an error must not change the exit status.
func (r *runner) warnOf(err error) {
	if err != nil {
		r.warn("%v", err)
	}
}

func (r *runner) start(program *exec.Cmd, apart bool) (err error) {
	r.program, err = capture.Start(program, apart)
	if err != nil {
		return r.cannotStart(err)
	}
	signal.Ignore(syscall.SIGPIPE) // only now, or the program would inherit it
	return nil
}

func (r *runner) wait() exitStatus {
	defer r.program.Close()
	return exitStatus(r.program.Status())
}

func (r *runner) runUnhooked(program *exec.Cmd, why error) error {
	r.warn("%s runs with no hook, so no call can be seen: %v", r.name, why)
	if err := r.start(program, false); err != nil {
		return err
	}
	return r.wait()
}

func (r *runner) runWithReport(ctx context.Context, program *exec.Cmd, cfg sources.Config) error {
	if err := r.start(program, false); err != nil {
		return err
	}
	status := r.wait()
	r.file.End()
	if r.file.Hooked() {
		r.warnOf(r.printReport(ctx, cfg))
	}
	r.warnOfGaps()
	return status
}

func (r *runner) printReport(ctx context.Context, cfg sources.Config) error {
	_, snapshot, err := r.read(ctx, cfg)
	if err != nil {
		return err
	}
	r.notify(snapshot, true)
	if len(snapshot.Keys) == 0 && len(r.program.Unseen()) > 0 {
		r.warn("no calls found, but not every process could be seen")
		return nil
	}
	if len(snapshot.Keys) == 0 {
		r.warn("no calls found: the hook loaded in %s, and saw no HTTP call", r.name)
		return nil
	}
	var printed strings.Builder
	if err := report.Write(&printed, report.Text, r.reportOn(snapshot)); err != nil {
		return err
	}
	text := printed.String()
	if r.save == "" && strings.Contains(text, r.file.Path) {
		text = strings.ReplaceAll(text, r.file.Path+":", "line ") + "`ratetop run --save FILE` keeps the lines that the findings cite.\n"
	}
	_, err = io.WriteString(r.stderr, text)
	return err
}

// warnOfGaps says why calls may be missing from the capture file.
func (r *runner) warnOfGaps() {
	unseen := r.unseenNotices()
	switch err := r.file.CheckDisk(); {
	case err != nil:
		r.warn("calls may be missing, as the capture file cannot be written: %v", err)
	case r.file.Full():
		r.warn("%s", captureFull)
	case !r.file.Hooked() && len(unseen) > 0:
		r.warn("%s %s", r.name, notHooked)
	case !r.file.Hooked():
		r.warn("%s %s\n%s", r.name, notHooked, hookAdvice)
	}
	for _, notice := range unseen {
		r.warn("%s", notice)
	}
	if r.file.IgnoredEnvFile() {
		r.warn("a Node ignored the NODE_OPTIONS of its --env-file, as the hook takes that variable: set them in ratetop's environment")
	}
}

// unseenNotices names each kind of process that ran without a hook, and what would show its calls.
func (r *runner) unseenNotices() (notices []string) {
	for _, u := range r.program.Unseen() {
		notice := "No hook runs in " + u.Name + ", so any calls of its own are missing"
		if len(u.Snippets) > 0 {
			notice += " unless it logs them with `ratetop snippet " + strings.Join(u.Snippets, "` or `ratetop snippet ") + "`"
		}
		notices = append(notices, notice+".")
	}
	return notices
}
