package tail

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"ratetop/sources/pipeline"
)

// A Spec is one SOURCE of the command line.
type Spec struct {
	Job, Target string
	Kind        Kind
}

// A Kind is what a Spec names.
type Kind uint8

// The kinds of Spec.
const (
	File Kind = iota
	Directory
	Glob
	Pipe // stdin, or a path that is no regular file
	URL
)

// ParseSpec reads [JOB=]TARGET, and fails if the target is a path that leads nowhere.
func (o *Opener) ParseSpec(text string) (Spec, error) {
	s := Spec{Target: text}
	if job, target, ok := strings.Cut(text, "="); ok && job != "" && !strings.ContainsAny(job, `/\`) {
		if _, err := o.disk.stat(text); err != nil {
			s.Job, s.Target = job, target
		}
	}
	if scheme, _, ok := strings.Cut(strings.ToLower(s.Target), "://"); ok && (scheme == "http" || scheme == "https") {
		s.Kind = URL
		return s, nil
	}
	switch info, err := o.disk.stat(s.Target); {
	case s.Target == "-":
		s.Kind = Pipe
	case errors.Is(err, errBlocked): // the follower shows it, and tries again
	case err == nil && info.IsDir():
		s.Kind = Directory
	case err == nil && !info.Mode().IsRegular():
		s.Kind = Pipe
	case err != nil && strings.ContainsAny(s.Target, "*?["):
		s.Kind = Glob
		if len(o.list(s)) == 0 {
			return s, fmt.Errorf("no file matches %s", withoutSecrets(s.Target))
		}
	case err != nil:
		return s, cannotRead(withoutSecrets(s.Target), err)
	}
	return s, nil
}

// urlSecrets matches the user, password and query of what was meant for a URL.
var urlSecrets = regexp.MustCompile(`[^/:]*:[^/].*@|\?.*=.*`)

func withoutSecrets(target string) string { return urlSecrets.ReplaceAllString(target, "…") }

func cannotRead(name string, err error) error {
	return fmt.Errorf("cannot read %s: %w", name, pipeline.WithoutPath(err))
}

// A match is a path that a spec names.
type match struct {
	path string
	info os.FileInfo // nil if it is named by itself, or blocks
}

// isLogName rules out hidden files, and settings such as nginx.conf, whose "limit_req_status 429" reads as a refusal.
func isLogName(name string) bool {
	ext := filepath.Ext(name)
	return !strings.HasPrefix(name, ".") && ext != ".conf" && ext != ".cfg" && ext != ".toml"
}

// list returns what a spec names now. A directory gives the logs directly in it.
func (o *Opener) list(s Spec) (matches []match) {
	var names []string
	switch s.Kind {
	case File:
		if o.isOutput(s.Target) { // a shell's * gives it too
			return nil
		}
		return []match{{path: s.Target}}
	case Glob:
		names, _ = ask(o.disk, s.Target, func() ([]string, error) { return filepath.Glob(s.Target) }) // a bad pattern matches nothing
	case Directory:
		entries, _ := o.disk.readDir(s.Target) // it may be gone for a moment
		for _, e := range entries {
			if isLogName(e.Name()) {
				names = append(names, filepath.Join(s.Target, e.Name()))
			}
		}
	case Pipe, URL:
	}
	for _, name := range names {
		if info, err := o.disk.statFile(name); err == nil && !os.SameFile(info, o.Output) || errors.Is(err, errBlocked) {
			matches = append(matches, match{name, info})
		}
	}
	return matches
}

func (o *Opener) isOutput(path string) bool {
	if o.Output == nil || !o.Output.Mode().IsRegular() {
		return false
	}
	info, err := o.disk.stat(path)
	return err == nil && os.SameFile(info, o.Output)
}
