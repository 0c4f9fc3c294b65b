package ui

import (
	"strings"
	"testing"

	"ratetop/model/snapshot"
	"ratetop/ui/report"
)

func TestTheNowLineAndTheWorstFindingAreWholeAt80By24(t *testing.T) {
	for _, script := range []string{"", "j", "jj"} {
		d, _ := driveMorning(t, 80, 24)
		screen := strings.Join(strings.Fields(d.keys(script).View()), " ")
		k := d.scene.Keys[len(script)]
		now, worst := d.scene.NowLine(k, d.scene.Now, seoul), findingsOn(&d.scene, k.KeyID)[0]
		contains(t, screen, now.State, now.Action, now.Harm, worst.Summary.String(), worst.Advice.String())
		if worst.Severity != snapshot.Critical {
			t.Errorf("%s comes first on %s", worst.Rule, k.Name)
		}
	}
}

func TestAPostmortemOpensWithTheNowLineAndFoldsItsDetail(t *testing.T) {
	r := report.Report{Snapshot: morning(same).present(), Zone: seoul}
	for _, format := range []report.Format{report.Markdown, report.HTML} {
		rest := printed(t, format, r)
		for _, next := range []string{"mall-b is blocked by call time until 12:02:05", "Summary", "Timeline", "Fix", "<details", "Findings", "</details>"} {
			var found bool
			if _, rest, found = strings.Cut(rest, next); !found {
				t.Fatalf("%s lacks %q in its place", format, next)
			}
		}
	}
}
