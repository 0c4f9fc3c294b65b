package phrase

import (
	"strings"
	"testing"

	"ratetop/model/message"
	"ratetop/model/snapshot"
)

func TestTheSnippetThatFitsALogIsNamed(t *testing.T) {
	okhttp := snapshot.Source{Name: "app.log", Formats: []snapshot.Tally{{Name: "okhttp"}}}
	laravel := snapshot.Source{Name: "storage/logs/laravel-2026-12-25.log"}
	for want, sources := range map[string][]snapshot.Source{
		"okhttp`": {okhttp, okhttp},
		"guzzle`": {laravel},
		"nginx`":  {{Name: "/var/log/nginx/api.json"}},
		"NAME`":   {okhttp, laravel},
		"NAME` ":  {{Name: "/srv/php/data/login.log"}},
	} {
		if got := (Lang{}).Snippet(sources...); !strings.HasPrefix(got, "`ratetop snippet "+want) {
			t.Errorf("%+v: %s", sources, got)
		}
	}
}

func TestNoSnippetIsNamedForAGapThatItWouldLeave(t *testing.T) {
	for _, c := range []struct {
		missing         snapshot.Missing
		captured, named bool
	}{{snapshot.NoHeaders, false, true}, {snapshot.NoTokens, false, false}, {snapshot.NoHeaders, true, false}} {
		s := &snapshot.Snapshot{
			Sources:    []snapshot.Source{{Captured: c.captured}},
			Keys:       []*snapshot.Key{{Gaps: []snapshot.Gap{{Job: "sync", Missing: c.missing}}}},
			GapNotices: []message.Text{c.missing.Tell(message.Name("sync"))},
		}
		if got := (Lang{}).SnippetForGaps(s); (got != "") != c.named {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
