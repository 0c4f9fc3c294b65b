package sources

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// maxFiles caps the files that are read at once.
const maxFiles = 4096

// A spec is one SOURCE of the command line.
type spec struct {
	job, target string
	kind        specKind
}

type specKind uint8

const (
	aFile specKind = iota
	aDirectory
	aGlob
	aPipe // stdin, or a path that is no regular file
	aURL
)

func parseSpec(text string) (spec, error) {
	s := spec{target: text}
	if job, target, ok := strings.Cut(text, "="); ok && job != "" && !strings.ContainsAny(job, `/\`) {
		if _, err := os.Stat(text); err != nil {
			s.job, s.target = job, target
		}
	}
	if scheme, _, ok := strings.Cut(strings.ToLower(s.target), "://"); ok && (scheme == "http" || scheme == "https") {
		s.kind = aURL
		return s, nil
	}
	switch info, err := os.Stat(s.target); {
	case s.target == "-":
		s.kind = aPipe
	case err == nil && info.IsDir():
		s.kind = aDirectory
	case err == nil && !info.Mode().IsRegular():
		s.kind = aPipe
	case err != nil && strings.ContainsAny(s.target, "*?["):
		if s.kind = aGlob; len(s.paths()) == 0 {
			return s, fmt.Errorf("no file matches %s", withoutSecrets(s.target))
		}
	case err != nil:
		return s, cannotRead(withoutSecrets(s.target), err)
	}
	return s, nil
}

// urlSecrets matches the user, password and query of what was meant for a URL.
var urlSecrets = regexp.MustCompile(`[^/:]*:[^/].*@|\?.*=.*`)

func withoutSecrets(target string) string { return urlSecrets.ReplaceAllString(target, "…") }

func cannotRead(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w", name, cause(err))
}

// cause drops the operation and path from an error of the file system.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// paths lists what a spec names now. A directory gives the files directly in it, but for hidden ones.
func (s spec) paths() (paths []string) {
	var names []string
	switch s.kind {
	case aFile:
		return []string{s.target}
	case aGlob:
		names, _ = filepath.Glob(s.target) // a bad pattern matches nothing
	case aDirectory:
		entries, _ := os.ReadDir(s.target) // it may be gone for a moment
		for _, e := range entries {
			if !strings.HasPrefix(e.Name(), ".") {
				names = append(names, filepath.Join(s.target, e.Name()))
			}
		}
	case aPipe, aURL:
	}
	for _, name := range names {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			paths = append(paths, name)
		}
	}
	return paths
}
