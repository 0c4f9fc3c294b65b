// Package capture runs a program with hooks for Node and Python, which append its HTTP calls to a file.
package capture

import (
	"bufio"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// maxBytes is the size of the capture file at which the hooks stop writing.
const maxBytes = 256 << 20

const endLine = `{"program_ended":true}` + "\n"

// A File is where the hooks write. They never create it.
type File struct {
	Path    string
	Earlier string // where the capture that was at Path has been moved, if there was one
	tempDir string // empty when the file is to be kept
	ending  sync.Once
}

// Create makes an empty file that only its owner can read: where save says, or else in a temporary folder.
func Create(save string) (*File, error) {
	if save != "" {
		return createSaved(save)
	}
	dir, err := privateDir("ratetop-run-")
	if err != nil {
		return nil, err
	}
	file := &File{Path: filepath.Join(dir, "calls.jsonl"), tempDir: dir}
	if err := createPrivate(file.Path, os.O_EXCL); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func privateDir(prefix string) (string, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(temp, prefix)
}

// Environment installs the hooks, and returns the variables that make a command load them and write to the file. With
// an empty job, each script is a job of its own name.
func (f *File) Environment(command []string, job string) ([]string, error) {
	dir, err := installHooks()
	if err != nil {
		return nil, err
	}
	return append(hookVariables(dir, command),
		"RATETOP_CAPTURE="+f.Path, "RATETOP_LOG="+f.Path,
		"RATETOP_CAP="+strconv.Itoa(maxBytes), "RATETOP_JOB="+job, "RATETOP_SALT="+rand.Text()), nil
}

func (f *File) size() int64 {
	info, err := os.Stat(f.Path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Hooked says whether a hook has loaded, as each writes a line when it does, or a snippet has logged a call.
func (f *File) Hooked() bool { return f.size() > 0 }

// Full says whether the file has reached its cap.
func (f *File) Full() bool { return f.size() >= maxBytes }

// IgnoredEnvFile says whether the hook kept a Node from taking the NODE_OPTIONS of its --env-file.
func (f *File) IgnoredEnvFile() bool {
	file, err := os.Open(f.Path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // it was only read
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if string(lines.Bytes()) == `{"env_file_options_ignored":true}` {
			return true
		}
	}
	return false
}

// End adds a line that says that the program has ended, unless calls may be missing. CheckDisk tells of a failure.
func (f *File) End() {
	f.ending.Do(func() {
		if !f.Hooked() || f.Full() {
			return
		}
		if out, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
			_, _ = out.WriteString(endLine)
			_ = out.Close()
		}
	})
}

// CheckDisk returns why nothing can be written beside the file, which the hooks have no way to tell.
func (f *File) CheckDisk() error {
	if _, err := os.Stat(f.Path); err != nil {
		return err
	}
	probe, err := os.CreateTemp(filepath.Dir(f.Path), ".ratetop-")
	if errors.Is(err, os.ErrPermission) {
		return nil // a saved file may lie in another's folder
	}
	if err != nil {
		return err
	}
	_, err = probe.Write(make([]byte, 4096))
	return errors.Join(err, probe.Close(), os.Remove(probe.Name()))
}

// Close removes the file, unless it is to be kept.
func (f *File) Close() error {
	if f.tempDir == "" {
		return nil
	}
	return os.RemoveAll(f.tempDir)
}
