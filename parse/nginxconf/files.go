package nginxconf

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tufanbarisyildirim/gonginx/config"
	"github.com/tufanbarisyildirim/gonginx/parser"
)

// Files is the access to files that reading a configuration needs. Read may stop after MaxBytes+1 bytes.
type Files struct {
	Read func(path string) ([]byte, error)
	Glob func(pattern string) ([]string, error)
}

const (
	// MaxBytes caps a configuration with all its includes. A file counts each time that it is included.
	MaxBytes = 16 << 20
	// maxIncludes caps how often files are included, since empty ones add no bytes.
	maxIncludes = 50_000
	// maxDepth caps blocks and includes within each other, and so ends a cycle of includes.
	maxDepth = 32
	// maxBraces caps a file's blocks, for each of which gonginx may recurse.
	maxBraces = 100_000
)

// A directive is a statement with its quotes removed and its includes replaced.
type directive struct {
	name  string
	args  []string
	block []directive
	place string // file:line
}

func (d directive) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", d.place, d.name, fmt.Errorf(format, args...))
}

type loader struct {
	Files
	root            string // relative includes count from the main file's directory
	bytes, includes int
}

var dumpHeading = regexp.MustCompile(`(?m)^# configuration file (.+):\r?\n`)

// load reads a main file, or the output of nginx -T, which holds every file under a heading.
func load(path string, files Files) ([]directive, error) {
	raw, err := files.Read(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read nginx's configuration: %w", err)
	}
	text := string(raw)
	if headings := dumpHeading.FindAllStringSubmatch(text, -1); headings != nil && len(text) <= MaxBytes && isDump(text) {
		dumped := map[string]string{}
		for i, body := range dumpHeading.Split(text, -1)[1:] {
			dumped[filepath.Clean(headings[i][1])] = body
		}
		path = filepath.Clean(headings[0][1])
		text, files = dumped[path], FilesOf(dumped)
	}
	l := loader{Files: files, root: filepath.Dir(path)}
	return l.parse(path, text, 0)
}

// isDump says whether only nginx's own messages come before the first heading.
func isDump(text string) bool {
	for line := range strings.Lines(text[:dumpHeading.FindStringIndex(text)[0]]) {
		if strings.HasSuffix(strings.TrimSpace(line), ";") {
			return false
		}
	}
	return true
}

// FilesOf serves texts by their paths.
func FilesOf(texts map[string]string) Files {
	return Files{
		Read: func(path string) ([]byte, error) {
			text, ok := texts[path]
			if !ok {
				return nil, fmt.Errorf("%s is missing", path)
			}
			return []byte(text), nil
		},
		Glob: func(pattern string) ([]string, error) {
			return slices.DeleteFunc(slices.Sorted(maps.Keys(texts)), func(path string) bool {
				matches, _ := filepath.Match(pattern, path)
				return !matches
			}), nil
		},
	}
}

// endMark is put after a file's text, because gonginx stops in silence at a stray closing brace.
const endMark = "end_of_file"

var lineInError = regexp.MustCompile(`line (\d+)`)

// parse never quotes the text in an error: it could hold a credential.
func (l *loader) parse(path, text string, depth int) ([]directive, error) {
	l.bytes += len(text)
	if l.bytes > MaxBytes || strings.Count(text, "{") > maxBraces {
		return nil, fmt.Errorf("%s:1: the configuration is too large: want %d MiB in all and %d blocks in a file at most", path, MaxBytes>>20, maxBraces)
	}
	lastLine := strings.Count(strings.TrimSpace(text), "\n") + 1
	list, err := statements(strings.TrimPrefix(text, "\ufeff") + "\n" + endMark + ";")
	if err != nil {
		line := lastLine
		if found := lineInError.FindStringSubmatch(err.Error()); found != nil {
			line, _ = strconv.Atoi(found[1])
		}
		return nil, fmt.Errorf("%s:%d: cannot parse: a semicolon, a brace, a quote or an argument is missing here or before", path, min(line, lastLine))
	}
	if n := len(list); n == 0 || list[n-1].GetName() != endMark {
		line := 1
		if n > 0 {
			line = min(list[n-1].GetLine(), lastLine)
		}
		return nil, fmt.Errorf("%s:%d: cannot parse: a semicolon is missing here, or a stray brace follows", path, line)
	}
	return l.convert(path, list[:len(list)-1], depth)
}

// statements turns a panic into an error, since gonginx indexes the arguments of some directives unchecked.
func statements(text string) (list []config.IDirective, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("%v", problem)
		}
	}()
	parsed, err := parser.NewStringParser(text, parser.WithSkipValidDirectivesErr(), parser.WithSkipComments()).Parse()
	if err != nil {
		return nil, err
	}
	return parsed.GetDirectives(), nil
}

func (l *loader) convert(path string, list []config.IDirective, depth int) (converted []directive, err error) {
	for _, from := range list {
		d := directive{name: from.GetName(), place: fmt.Sprintf("%s:%d", path, from.GetLine())}
		if depth > maxDepth {
			return nil, d.errorf("blocks and includes are nested more than %d deep", maxDepth)
		}
		for _, p := range from.GetParameters() {
			d.args = append(d.args, unquote(p.Value))
		}
		switch {
		case d.name == "include":
			included, err := l.include(d, depth+1)
			if err != nil {
				return nil, err
			}
			converted = append(converted, included...)
			continue
		case from.GetBlock() != nil && slices.Contains([]string{"http", "server", "location"}, d.name):
			d.block, err = l.convert(path, from.GetBlock().GetDirectives(), depth+1)
			if err != nil {
				return nil, err
			}
		}
		converted = append(converted, d)
	}
	return converted, nil
}

func (l *loader) include(d directive, depth int) (included []directive, err error) {
	if len(d.args) != 1 {
		return nil, d.errorf("want one file")
	}
	pattern := filepath.Clean(d.args[0])
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(l.root, pattern)
	}
	paths := []string{pattern}
	if strings.ContainsAny(d.args[0], "*?[") {
		paths, err = l.Glob(pattern)
		if err != nil {
			return nil, d.errorf("%w", err)
		}
		hidden := func(path string) bool { return filepath.Base(path)[0] == '.' }
		paths = slices.DeleteFunc(paths, func(path string) bool { return hidden(path) && !hidden(pattern) })
	}
	for _, path := range paths {
		l.includes++
		if l.includes > maxIncludes {
			return nil, d.errorf("more than %d files are included", maxIncludes)
		}
		text, err := l.Read(path)
		if err != nil {
			return nil, d.errorf("%w", err)
		}
		list, err := l.parse(path, string(text), depth)
		if err != nil {
			return nil, err
		}
		included = append(included, list...)
	}
	return included, nil
}

var escapes = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`, `\t`, "\t", `\r`, "\r", `\n`, "\n")

func unquote(word string) string {
	if n := len(word); n >= 2 && word[0] == word[n-1] && (word[0] == '"' || word[0] == '\'') {
		word = word[1 : n-1]
	}
	return escapes.Replace(word)
}
