package ui

import (
	"strings"
	"testing"
	"unique"

	"ratetop/model"
	"ratetop/model/call"
	"ratetop/model/snapshot"
	"ratetop/ui/report"
)

// joinedMorning is the morning with mall-c's calls counted under a key that has another credential's name.
func joinedMorning(t *testing.T) (*fakeFeed, *snapshot.Snapshot) {
	t.Helper()
	feed := morning(same)
	for i := range feed.calls {
		if who := feed.calls[i].Caller.Value(); who.Key == "mall-c" {
			who.Kind = call.ByCredential
			feed.calls[i].Caller = unique.Make(who)
		}
	}
	second := call.KeyID{Name: "mall-c", Host: "mall-c.example.com"}
	first := call.KeyID{Name: "tok-first", Host: second.Host}
	known := &call.Knowledge{SameKey: map[call.KeyID]call.KeyID{second: first}}
	return feed, feed.snapshot(model.Options{History: true, Knowledge: known}, feed.present().Mode, feed.end)
}

func TestReportsNameAKeysCredentials(t *testing.T) {
	_, s := joinedMorning(t)
	for format, want := range map[report.Format]string{report.Text: "tok-first includes mall-c: they read one allowance.", report.JSON: `"credentials":["tok-first","mall-c"]`} {
		if got := printed(t, format, report.Report{Snapshot: s, Zone: seoul}); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s:\n%s", format, want, got)
		}
	}
}

func TestTheFilterCoversAKeysCredentials(t *testing.T) {
	for keys, shown := range map[string]string{"/key:tok-first": "includes mall-c", "5 /key:tok-first": "storefront"} {
		feed, s := joinedMorning(t)
		d := drive(t, feed, Options{}, 120, 30)
		d.send(s)
		d.keys(keys).shows(shown).hides("catalog-crawl")
	}
}
