package parse

import (
	"strings"
	"testing"
)

func TestFiguresAreReadAsMeant(t *testing.T) {
	const genAI = `"gen_ai.usage.input_tokens":1100,"gen_ai.usage.cache_read.input_tokens":1000,"gen_ai.request.model":`
	for fields, want := range map[string]string{
		`"tokens":"1500.0"`:           `"tokens":1500`,
		`"tokens":"１，５００"`:            `"tokens":1500`,
		`"retry_after_ms":"12,500"`:   `"retry_after_s":12.5`,
		`"retry_after":"2,5"`:         `"retry_after_s":2.5`,
		`"duration_ms":"1200,5"`:      `"duration_ms":1200.5`,
		`"duration_s":"1,250"`:        `"duration_ms":1250,`,
		genAI + `"claude-sonnet-4-5"`: `"tokens":100,`,
		genAI + `"gpt-4o"`:            `"tokens":1100,`,
	} {
		log := `{"time":"2026-03-01T10:00:00Z","url":"/a","status":429,` + fields + `}`
		calls, _ := read(t, Options{}, strings.NewReader(log), 1<<10)
		if got := events(t, calls); !strings.Contains(got, want) {
			t.Errorf("%s: want %s in %s", fields, want, got)
		}
	}
}
