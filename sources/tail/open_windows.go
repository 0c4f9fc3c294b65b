package tail

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// openForReading lets the file's writer rename and delete it, which os.Open does not.
func openForReading(path string, _ bool) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(longPath(path))
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	h, err := windows.CreateFile(name, windows.GENERIC_READ, share, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(h), path), nil
}

// longPath lifts the cap on the length of a path with a drive letter, as os.Open would.
func longPath(path string) string {
	whole, err := filepath.Abs(path)
	if err != nil || len(whole) < windows.MAX_PATH || strings.HasPrefix(whole, `\\`) {
		return path
	}
	return `\\?\` + whole
}
