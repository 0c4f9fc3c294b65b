package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"ratetop/model/message"
	"ratetop/ui/draw"
	"ratetop/ui/phrase"
	"ratetop/ui/report"
)

func TestKoreanReports(t *testing.T) {
	feed := morning(same)
	whatIf := feed.whatIf()
	whatIf.Caveats = nil
	r := report.Report{Snapshot: feed.present(), WhatIf: &whatIf, Zone: seoul, Lang: phrase.Lang{Lang: message.Korean}}
	golden(t, "reports/report.ko.txt", printed(t, report.Text, r))
	golden(t, "reports/report.ko.md", printed(t, report.Markdown, r))
	golden(t, "reports/report.ko.html", printed(t, report.HTML, r))
	golden(t, "reports/whatif.ko.txt", written(t, func(w io.Writer) error { return report.WhatIf(w, report.Text, &whatIf, r.Lang) }))
}

func driveInKorean(t *testing.T, opts Options, size draw.Size, script string) string {
	feed := morning(same)
	opts.Lang = message.Korean
	d := drive(t, feed, opts, size.Width, size.Height)
	d.send(feed.present())
	return d.keys(script).View()
}

func TestKoreanScreens(t *testing.T) {
	for name, script := range screens {
		t.Run(name, func(t *testing.T) {
			var all strings.Builder
			for _, size := range []draw.Size{{Width: 80, Height: 24}, {Width: 160, Height: 45}} {
				screen := driveInKorean(t, Options{}, size, script)
				fmt.Fprintf(&all, "=== %dx%d\n%s\n", size.Width, size.Height, screen)
				lines := strings.Split(screen+"\n"+driveInKorean(t, Options{ASCII: true}, size, script), "\n")
				if len(lines) != 2*size.Height || slices.ContainsFunc(lines, func(l string) bool { return ansi.StringWidth(l) > size.Width }) {
					t.Errorf("it overflows %v:\n%s", size, strings.Join(lines, "\n"))
				}
			}
			golden(t, "screens/ko/"+name+".txt", all.String())
		})
	}
}

func TestTheKoreanHelpIsWholeOnASmallScreen(t *testing.T) {
	lacks(t, driveInKorean(t, Options{}, draw.Size{Width: 80, Height: 24}, "?"), "…", "↓ 더 있음")
}

func TestAFilterFindsTheKoreanOnTheScreen(t *testing.T) {
	screen := driveInKorean(t, Options{}, draw.Size{Width: 80, Height: 24}, "4 /무시 enter")
	contains(t, screen, "early-retry")
	lacks(t, screen, "shared-key")
}

func TestTheDashboardSavesInItsLanguage(t *testing.T) {
	feed, saver := morning(same), new(markdownSaver)
	d := drive(t, feed, Options{Lang: message.Korean, Saver: saver}, 80, 24)
	d.send(feed.present())
	d.keys("s").shows("저장했습니다")
	contains(t, saver.String(), "# 호출 제한 장애 보고서", "재현 범위: mall-")
}
