package fit

import (
	"flag"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"
)

// documentedDraws is how many logs of each kind the tables in doc.go count, or half as many where fits are slow. Fewer
// draws are the first of the same logs.
const documentedDraws = 400

var draws = flag.Int("draws", 40, "how many logs of each kind the property tests draw, up to 400")

// A figure is a count of logs, and the way in which it must agree with doc.go.
type figure struct {
	count  int
	worse  float64 // 1 if more is worse, and -1 if fewer is
	strict bool    // it gets no allowance for being a sample
}

func atLeast(count int) figure { return figure{count: count, worse: -1} }
func atMost(count int) figure  { return figure{count: count, worse: 1} }
func never(count int) figure   { return figure{count: count, worse: 1, strict: true} }

// checkDocumented holds the figures of n logs to a row in doc.go. A sample may be worse by 2.5 standard errors, which
// come to nothing when it is all the logs.
func checkDocumented(t *testing.T, row string, n int, figures ...figure) {
	t.Helper()
	doc, err := os.ReadFile("doc.go")
	if err != nil {
		t.Fatal(err)
	}
	measured := "| " + row + " |"
	_, tables, _ := strings.Cut(string(doc), "# Accuracy")
	_, rest, _ := strings.Cut(tables, "\t"+measured)
	cells := strings.Split(rest, "|")
	all := documentedDraws * n / *draws
	for i, f := range figures {
		measured += " " + strconv.Itoa(f.count) + " |"
		stated, err := strconv.ParseFloat(strings.TrimSpace(cells[min(i, len(cells)-1)]), 64)
		share, sample := stated/float64(all), float64(n)
		allowance := math.Ceil(2.5 * math.Sqrt(sample*share*(1-share)*(1-sample/float64(all))))
		if f.strict {
			allowance = 0
		}
		if err != nil || f.worse*(float64(f.count)-share*sample) > allowance+1e-9 {
			t.Errorf("figure %d is %d of %d, but doc.go states %v of %d", i+1, f.count, n, stated, all)
		}
	}
	t.Log(measured)
}
