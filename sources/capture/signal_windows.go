package capture

import (
	"os"
	"syscall"
)

var forwarded = []os.Signal{os.Interrupt}

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// typed is always true: the console sends Ctrl+C to the program too.
func typed(os.Signal) bool { return true }

// send kills, as Windows has no other signal for a process.
func send(p *os.Process, _ os.Signal, _ bool) error { return p.Kill() }
