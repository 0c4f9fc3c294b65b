package capture

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed hooks/*.cjs hooks/*.json hooks/*.py hooks/ratetop_hook/*.py
var embedded embed.FS

type hookFile struct {
	path    string // within the hooks' folder
	content []byte
}

func hookFiles() (files []hookFile, err error) {
	err = fs.WalkDir(embedded, "hooks", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := embedded.ReadFile(path)
		files = append(files, hookFile{strings.TrimPrefix(path, "hooks/"), content})
		return err
	})
	return files, err
}

// installHooks returns a folder that holds the hooks. It is never removed: Node does not start when a file that
// NODE_OPTIONS requires is missing, and the program's children may outlive ratetop.
func installHooks() (string, error) {
	files, err := hookFiles()
	if err != nil {
		return "", err
	}
	version := sha256.New()
	for _, f := range files {
		version.Write(f.content)
	}
	for _, cache := range cacheDirs() {
		dir := filepath.Join(cache, "ratetop", fmt.Sprintf("hooks-%x", version.Sum(nil)[:6]))
		if writeHooks(dir, files) == nil {
			return dir, nil
		}
	}
	dir, err := privateDir("ratetop-hooks-")
	if err != nil {
		return "", err
	}
	if err := errors.Join(writeHooks(dir, files), os.Chmod(dir, 0o755)); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// cacheDirs lists where the hooks may stay, best first. A child of root may change its user, and must still read them.
func cacheDirs() (dirs []string) {
	if cache, err := os.UserCacheDir(); err == nil && filepath.IsAbs(cache) {
		dirs = append(dirs, cache)
	}
	if os.Geteuid() == 0 && (len(dirs) == 0 || !isOpenToAll(filepath.Join(dirs[0], "ratetop"))) {
		dirs = slices.Insert(dirs, 0, "/var/cache")
	}
	return dirs
}

// isOpenToAll says whether every user can enter a folder, as far as it exists.
func isOpenToAll(dir string) bool {
	if info, err := os.Stat(dir); err == nil && info.Mode()&0o001 == 0 {
		return false
	}
	parent := filepath.Dir(dir)
	return parent == dir || isOpenToAll(parent)
}

// makeOpenDir makes a folder and its missing parents for every user to read, whatever the umask.
func makeOpenDir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeOpenDir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil { // another run may have made it meanwhile
		return err
	}
	return os.Chmod(dir, 0o755)
}

func writeHooks(dir string, files []hookFile) error {
	for _, f := range files {
		path := filepath.Join(dir, f.path)
		if present, err := os.ReadFile(path); err == nil && bytes.Equal(present, f.content) {
			continue
		}
		if err := writeWhole(path, f.content); err != nil {
			return err
		}
	}
	return nil
}

// writeWhole never lets another run's program load half a file. A child that has changed its user must be able to read it.
func writeWhole(path string, content []byte) error {
	if err := makeOpenDir(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(f.Name()) }() // it is gone unless a step failed
	_, err = f.Write(content)
	if err := errors.Join(err, f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// hookVariables returns the environment variables that load the hooks from dir, beside what the user has in them.
func hookVariables(dir string, command []string) []string {
	pythonPath := dir
	if own := os.Getenv("PYTHONPATH"); own != "" {
		pythonPath += string(os.PathListSeparator) + own
	}
	variables := []string{"PYTHONPATH=" + pythonPath}

	nodeOptions := ownNodeOptions(command)
	if slices.ContainsFunc(slices.Concat(command, []string{nodeOptions}), restrictsNode) {
		return variables
	}
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(dir, "hook.cjs"))
	return append(variables, "NODE_OPTIONS="+strings.TrimSpace(nodeOptions+` --require "`+quoted+`"`))
}
