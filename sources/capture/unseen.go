package capture

import (
	"cmp"
	"debug/buildinfo"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// An Unseen is a kind of process that may make calls, and in which no hook runs.
type Unseen struct {
	Name     string
	Snippets []string // the names for `ratetop snippet` that fit it
}

// snippetsFor has the programs that no hook loads in, by their language.
var snippetsFor = map[string][]string{
	"curl": {"curl"}, "php": {"guzzle"}, "java": {"spring", "okhttp"}, "ruby": {"faraday"}, "go": {"go"}, "nginx": {"nginx"},
	"wget": nil, "deno": nil, "bun": nil, "dotnet": nil,
}

// languageOf names a program without its version: php for php8.2 and php-fpm8.2.
func languageOf(program string) string {
	name := strings.TrimRight(strings.TrimSuffix(program, ".exe"), "0123456789.")
	return cmp.Or(map[string]string{"nodejs": "node", "php-fpm": "php", "php-cgi": "php"}[name], name)
}

// An unseenSet collects the kinds of process that ran without a hook.
type unseenSet struct {
	mu     sync.Mutex
	byName map[string]Unseen
}

func (s *unseenSet) add(u Unseen) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName == nil {
		s.byName = map[string]Unseen{}
	}
	s.byName[u.Name] = u
}

func (s *unseenSet) addLanguage(language string) {
	if snippets, known := snippetsFor[language]; known {
		s.add(Unseen{language, snippets})
	}
}

// addCommand judges the program that the user named. Only this one is taken for a Go program of their own: those that
// it starts are mostly tools.
func (s *unseenSet) addCommand(path string) {
	name := filepath.Base(path)
	s.addLanguage(languageOf(name))
	if _, err := buildinfo.ReadFile(path); err == nil {
		s.add(Unseen{name, snippetsFor["go"]})
	}
}

// Unseen lists what has run without a hook so far. Only on Linux does it know the command's descendants.
func (p *Program) Unseen() []Unseen {
	p.unseen.mu.Lock()
	defer p.unseen.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.unseen.byName), func(a, b Unseen) int { return cmp.Compare(a.Name, b.Name) })
}
