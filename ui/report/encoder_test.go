package report

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestNumbersAreWrittenAsStrconvWritesThem(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	values := []float64{0, 0.0004, 0.0005, 0.9996, 10, 100.1, -2.5, 999_999_999_999.999, 1e12, 1e20}
	for range 20_000 {
		values = append(values, math.Exp(rng.Float64()*45-10))
	}
	for _, v := range values {
		if got, want := string(appendRounded(nil, v)), strconv.FormatFloat(math.Round(v*1000)/1000, 'f', -1, 64); got != want {
			t.Fatalf("%v: %s, want %s", v, got, want)
		}
	}
}
