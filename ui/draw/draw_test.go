package draw

import (
	"strings"
	"testing"

	"ratetop/model/message"
)

func plain(lines []Line) string { return new(Theme).Render(lines, 1000) }

func TestWrapLosesNothing(t *testing.T) {
	const text = "stock-push and 재고연동 called https://example.com/a/very/long/path/that/has/no/space twice"
	for width := 2; width < 100; width++ {
		lines := Plain.Wrap(text, width)
		for _, l := range lines {
			if l.Width() > width {
				t.Fatalf("%q is wider than %d", l, width)
			}
		}
		if got := strings.Join(strings.Fields(plain(lines)), ""); got != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("at %d: %q", width, got)
		}
	}
}

func TestTableAlignsWideRunesAndDropsColumns(t *testing.T) {
	columns := []Column{{Title: "JOB", Least: 6}, {Title: "N", Right: true}, {Title: "NOTE", Drop: 1}}
	rows := [][]Line{
		{Plain.Text("재고연동"), Plain.Text("7"), Plain.Text("a")},
		{Plain.Text("sync"), Plain.Text("120"), Plain.Text("b")},
	}
	for width, want := range map[int]string{
		40: "  JOB         N  NOTE\n  재고연동    7  a\n▸ sync      120  b",
		13: "  JOB       N\n  재고연…   7\n▸ sync    120",
	} {
		if got := plain(Table(message.English, columns, rows, 1, width)); got != want {
			t.Errorf("at %d:\n%s\nwant:\n%s", width, got, want)
		}
	}
}

func TestShortenKeepsBothEnds(t *testing.T) {
	if got := Plain.Text("GET /api/v2/admin/products").Shorten(22).String(); got != "GET …/admin/products" {
		t.Error(got)
	}
}

func TestGaugeIsEmptyOrFullOnlyWhenItIs(t *testing.T) {
	for share, want := range map[float64]string{0: "····", 0.01: "■···", 0.99: "■■■·", 1: "■■■■", 7: "■■■■"} {
		if got := Plain.Gauge(share, 4).String(); got != want {
			t.Errorf("%v: %s", share, got)
		}
	}
}
