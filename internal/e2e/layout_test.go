package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists, from the bottom up, the packages of model and of sources. Each may import only those of earlier rows.
var layers = map[string][][]string{
	"sources": {{"pipeline"}, {"history", "otlp"}, {"tail", "remote", "demo"}},
	"model":   {{"call", "sketch"}, {"limiter", "snapshot"}, {"engine"}, {"rule", "whatif", "headroom", "learn", "scope"}},
}

// height is the row of an internal package, or -1 if it has none. The top level stands above all.
func height(path string) int {
	top, name, internal := strings.Cut(path, "/internal/")
	if !internal {
		return len(layers[top])
	}
	return slices.IndexFunc(layers[top], func(row []string) bool { return slices.Contains(row, name) })
}

func TestImportsRunOneWay(t *testing.T) {
	allowed := map[string][]string{
		"model":   {"internal/heap", "internal/human", "internal/message"},
		"parse":   {"internal/human", "model"},
		"sources": {"internal/heap", "internal/human", "internal/message", "internal/lookback", "internal/sim", "model", "parse"},
		"ui":      {"internal/changes", "internal/compare", "internal/message", "internal/human", "internal/lookback", "internal/save", "model"},
	}
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "ratetop/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		layer, _, _ := strings.Cut(strings.TrimPrefix(paths[0], "ratetop/"), "/")
		for _, path := range paths[1:] {
			name, ours := strings.CutPrefix(path, "ratetop/")
			crosses := ours && allowed[layer] != nil && !strings.HasPrefix(name, layer) && !slices.Contains(allowed[layer], name)
			upward := ours && layers[layer] != nil && strings.HasPrefix(name, layer) &&
				(height(name) < 0 || height(name) >= height(strings.TrimPrefix(paths[0], "ratetop/")))
			if crosses || upward || layer == "model" && slices.Contains([]string{"os", "io", "net", "net/http"}, path) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}
