package capture

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// dateLayout sorts by time, and has no colon, which Windows forbids in a name.
const dateLayout = "2006-01-02T150405"

// createSaved makes the file for --save. A folder gets a new file. An earlier capture under a file's name is moved aside.
func createSaved(save string) (*File, error) {
	path, err := filepath.Abs(save) // the program may change its directory
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if os.IsPathSeparator(save[len(save)-1]) || err == nil && info.IsDir() {
		return createInFolder(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return &File{Path: path}, createPrivate(path, 0)
	}
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is no regular file", save) // a pipe could block the program
	}
	if info.Size() == 0 { // as mktemp leaves it
		return &File{Path: path}, createPrivate(path, 0)
	}
	if err := checkIsCapture(save, info.Size()); err != nil {
		return nil, err
	}
	earlier, err := moveAside(path, info.ModTime())
	if err != nil {
		return nil, err
	}
	return &File{Path: path, Earlier: earlier}, createPrivate(path, 0)
}

func createInFolder(dir string) (*File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path, err := createDated(filepath.Join(dir, "calls.jsonl"), time.Now())
	return &File{Path: path}, err
}

// checkIsCapture looks for the line that a hook writes before any call. A capture of snippets alone has only its last line.
func checkIsCapture(path string, size int64) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // it was only read
	tail := make([]byte, len(endLine))
	if _, err := f.ReadAt(tail, size-int64(len(tail))); err == nil && string(tail) == endLine {
		return nil
	}
	const start = `{"hook_loaded":`
	if head, _ := bufio.NewReader(f).Peek(len(start)); !bytes.Equal(head, []byte(start)) {
		return fmt.Errorf("%s exists and is not a capture; give another name, or a folder", path)
	}
	return nil
}

// moveAside renames a capture to a name with its date. Of a symbolic link it moves the target, so the link still works.
func moveAside(path string, written time.Time) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	dated, err := createDated(path, written)
	if err != nil {
		return "", err
	}
	if err := os.Rename(path, dated); err != nil {
		return "", errors.Join(err, os.Remove(dated))
	}
	return dated, nil
}

// createDated makes a new file that is named like path with a date: calls-2026-12-25T140500.jsonl. A number follows
// the date if that name is taken.
func createDated(path string, date time.Time) (string, error) {
	extension := filepath.Ext(path)
	stem := strings.TrimSuffix(path, extension) + "-" + date.Format(dateLayout)
	dated := stem + extension
	for n := 2; ; n++ {
		if err := createPrivate(dated, os.O_EXCL); !errors.Is(err, fs.ErrExist) {
			return dated, err
		}
		dated = fmt.Sprintf("%s_%d%s", stem, n, extension)
	}
}

// createPrivate makes a file that only its owner can read. It never truncates one.
func createPrivate(path string, flags int) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(f.Chmod(0o600), f.Close())
}
