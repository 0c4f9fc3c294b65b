package cli

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"testing"
)

var sentenceEnd = regexp.MustCompile(`[.!?]( |$)`)

func TestNoFindingTakesMoreThanTwoSentences(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob(testdata + "*/*.*")
	samples := regexp.MustCompile(`\.(jsonl|log|har|prom)(\.gz)?$`)
	seen := 0
	for _, path := range paths {
		if !samples.MatchString(path) {
			continue
		}
		out := run("", "report", "-o", "json", path)
		if out.stdout == "" {
			continue // a sample of bad input
		}
		var r struct{ Findings, Groups []finding }
		if err := json.Unmarshal([]byte(out.stdout), &r); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, f := range append(r.Findings, r.Groups...) {
			seen++
			for _, text := range []string{f.Summary, f.Advice} {
				if len(sentenceEnd.FindAllString(text, -1)) > 2 {
					t.Errorf("%s: %s", path, text)
				}
			}
		}
	}
	if seen < 100 {
		t.Errorf("only %d findings were read", seen)
	}
}
