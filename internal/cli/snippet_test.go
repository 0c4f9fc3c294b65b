package cli

import (
	"strings"
	"testing"
)

func TestAnUnknownSnippetListsTheKnownOnes(t *testing.T) {
	for _, args := range [][]string{{"snippet", "java"}, {"snippet"}, {"snippet", "go", "curl"}} {
		got := run("", args...)
		if got.code != exitTrouble || got.stdout != "" || !strings.Contains(got.stderr, "curl, guzzle, spring, okhttp, go, faraday, nginx") {
			t.Errorf("%v: %+v", args, got)
		}
	}
}
