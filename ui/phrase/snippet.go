package phrase

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"ratetop/model/call"
	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// snippetByHint names the snippet for a log, by one of its formats or by a word of its path.
var snippetByHint = map[string]string{
	"curl": "curl", "cron": "curl",
	"guzzle": "guzzle", "php": "guzzle", "laravel": "guzzle", "symfony": "guzzle",
	"spring": "spring", "catalina": "spring", "java.net.http": "spring",
	"okhttp": "okhttp",
	"gin":    "go", "klog": "go",
	"faraday": "faraday", "rails": "faraday", "sidekiq": "faraday",
	"nginx": "nginx", "nginx-error": "nginx", "combined": "nginx",
}

// snippetFor returns "" where nothing tells what wrote the log.
func snippetFor(s *snapshot.Source) string {
	var hints []string
	for _, f := range s.Formats {
		hints = append(hints, f.Name)
	}
	tail := filepath.Base(s.Name) + " " + filepath.Base(filepath.Dir(s.Name))
	hints = append(hints, strings.FieldsFunc(strings.ToLower(tail), func(r rune) bool { return !unicode.IsLetter(r) })...)
	for _, hint := range hints {
		if name := snippetByHint[hint]; name != "" {
			return name
		}
	}
	return ""
}

// Snippet names the snippet that fits all of the sources, or else lists the snippets.
func (l Lang) Snippet(sources ...snapshot.Source) string {
	var names []string
	for i := range sources {
		names = append(names, snippetFor(&sources[i]))
	}
	if names = slices.Compact(names); len(names) == 1 && names[0] != "" {
		return l.Say("`ratetop snippet %s` prints a logger of every call, with its duration and limit headers.", message.Name(names[0]))
	}
	return l.Say("`ratetop snippet NAME` prints a logger of every call: curl, guzzle (PHP), spring or okhttp (Java), go, faraday (Ruby) or nginx.")
}

// SnippetForGaps is Snippet where a snapshot tells of gaps that one would close, and otherwise "". None logs tokens.
func (l Lang) SnippetForGaps(s *snapshot.Snapshot) string {
	logs := slices.DeleteFunc(slices.Clone(s.Sources), func(s snapshot.Source) bool { return s.Kind.Origin() != call.FromLog || s.Captured })
	closable := func(k *snapshot.Key) bool {
		return slices.ContainsFunc(k.Gaps, func(g snapshot.Gap) bool { return g.Missing != snapshot.NoTokens })
	}
	if len(s.GapNotices) == 0 || len(logs) == 0 || !slices.ContainsFunc(s.Keys, closable) {
		return ""
	}
	return l.Snippet(logs...)
}
