package phrase

import (
	"testing"
	"time"
)

func TestDurationsHaveNoWordsToTranslate(t *testing.T) {
	for d, want := range map[time.Duration]string{
		120 * time.Millisecond: "120ms",
		278 * time.Second:      "4m38s",
		49 * 24 * time.Hour:    "49d",
		-1:                     Unknown,
	} {
		if got := Duration(d); got != want {
			t.Errorf("%v reads %q, want %q", d, got, want)
		}
	}
}
