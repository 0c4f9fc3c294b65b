//go:build unix

package screen

import (
	"os/exec"
	"syscall"
)

// control makes the program's standard output its controlling terminal, so that /dev/tty leads there.
func control(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 1}
}
