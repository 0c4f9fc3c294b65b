//go:build !windows

package tail

import (
	"os"
	"syscall"
)

func openForReading(path string, waits bool) (*os.File, error) {
	if waits {
		return os.Open(path)
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
