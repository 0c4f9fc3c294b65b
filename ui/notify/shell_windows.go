package notify

import (
	"context"
	"os/exec"
	"syscall"
)

// shell passes the line on as it is, since cmd.exe does not read the quoting that Go gives to arguments.
func shell(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "cmd.exe")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /S /C "` + line + `"`}
	return cmd
}
