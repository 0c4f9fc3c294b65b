//go:build unix

package main

import (
	"encoding/json"
	"testing"
)

func TestEachShapeIsJSONAndRefusedAsOftenAsItSays(t *testing.T) {
	const lines = 20_000
	want := map[string][2]int{"random": {1, 3}, "mixed": {0, 1}, "storm": {70, 85}, "throttled": {5, 30}, "credentials": {5, 30}}
	for _, s := range shapes {
		traffic, refused := newTraffic(s, lines), 0
		for i := range lines {
			var line struct{ Status int }
			if err := json.Unmarshal([]byte(traffic.line(i)), &line); err != nil {
				t.Fatalf("%s: %v", s.name, err)
			}
			if line.Status == 429 {
				refused++
			}
		}
		if percent := 100 * refused / lines; percent < want[s.name][0] || percent > want[s.name][1] {
			t.Errorf("%s: %d%% refused, want %v", s.name, percent, want[s.name])
		}
	}
}
