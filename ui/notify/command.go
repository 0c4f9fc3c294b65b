package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// killTime is how long a command's output is waited for once it has ended or been killed.
const killTime = 200 * time.Millisecond

// A Command is a shell command that is run for each message, with the JSON on its standard input.
type Command struct {
	Line    string
	Timeout time.Duration
	Secrets []string  // variables that hold one of these are left out of its environment
	Output  io.Writer // for all that it prints
}

// Run is the command's Receiver. A failure is not retried, since the command may have done part of its work.
func (c Command) Run(ctx context.Context, m Message) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	cmd := shell(ctx, c.Line)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(c.Secrets, func(secret string) bool { return strings.Contains(variable, secret) })
	})
	cmd.Stdin = bytes.NewReader(m.JSON)
	cmd.Stdout, cmd.Stderr = c.Output, c.Output
	cmd.WaitDelay = killTime
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // it may leave a process running in the background
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("killed after %s", c.Timeout)
	}
	return err
}
