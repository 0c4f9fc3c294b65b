package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"ratetop/sources"
	"ratetop/sources/capture"
	"ratetop/ui"
)

const captureFull = "The capture file is full, so later calls are missing."

// hookDelay is how long a program may take to load a hook before the dashboard says that none has.
const hookDelay = 3 * time.Second

func (r *runner) runWithDashboard(ctx context.Context, program *exec.Cmd, cfg sources.Config, opts ui.Options) error {
	terminal, _ := r.stdout.(*os.File) // isTerminal has checked
	output, err := capture.OpenOutput(terminal)
	if err != nil {
		r.warn("no dashboard, as the program's output cannot be taken: %v", err)
		return r.runWithReport(ctx, program, cfg)
	}
	program.Stdout = output.Sink
	if isTerminal(r.stderr) {
		program.Stderr = output.Sink
	}
	if keyboard, ok := r.stdin.(*os.File); ok && isTerminal(keyboard) {
		program.Stdin = nil
	}
	err = r.start(program, true)
	r.warnOf(output.Sink.Close())
	if err != nil {
		return err
	}

	go func() {
		<-r.program.Ended()
		r.file.End()
	}()
	err = r.showProgram(ctx, cfg, opts, output)
	output.Release()
	r.warnOf(err)
	select {
	case <-r.program.Ended():
	case <-time.After(time.Second):
		r.warn("waiting for %s to end", r.name)
	}
	status := r.wait()
	r.file.End()
	r.warnOfGaps()
	return status
}

func (r *runner) showProgram(ctx context.Context, cfg sources.Config, opts ui.Options, output *capture.Output) error {
	cfg.Follow, cfg.Parse.Detail, cfg.Model.History = true, true, true
	session, err := open(cfg)
	if err != nil {
		return err
	}
	feed := &programFeed{Session: session, runner: r, output: output, started: time.Now()}
	return alongside(ctx, session, func(ctx context.Context) error { return ui.Run(ctx, feed, opts) })
}

// A programFeed has the methods by which the dashboard knows that it shows a program.
type programFeed struct {
	*sources.Session
	runner  *runner
	output  *capture.Output
	started time.Time
}

func (f *programFeed) Name() string                          { return f.runner.name }
func (f *programFeed) Output() (lines []string, dropped int) { return f.output.Lines() }
func (f *programFeed) Running() bool                         { return f.runner.program.Running() }
func (f *programFeed) Stop()                                 { f.runner.program.Stop() }

func (f *programFeed) Notices() (notices []string) {
	r, running := f.runner, f.Running()
	if !running {
		notices = append(notices, fmt.Sprintf("%s has ended with status %d.", r.name, r.program.Status()))
	}
	switch {
	case r.file.Full():
		notices = append(notices, captureFull)
	case r.file.Hooked():
	case !running:
		notices = append(notices, "It "+notHooked)
	case time.Since(f.started) > hookDelay:
		notices = append(notices, "No hook has loaded yet. They load in Node and Python only.")
	}
	return append(notices, r.unseenNotices()...)
}
