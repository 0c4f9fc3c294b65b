package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// mayImport lists the folders that each of the four may import from, besides itself.
var mayImport = map[string][]string{"model": {}, "parse": {"model"}, "sources": {"model", "parse"}, "ui": {"model"}}

// layers lists, from the bottom up, the packages of model and of sources. Each may import only those of earlier rows.
var layers = map[string][][]string{
	"model": {
		{"human", "call", "sketch"}, {"message"}, {"limiter", "snapshot"}, {"coverage"}, {"limit", "retry", "fit"}, {"tally"}, {"engine"},
		{"rule", "whatif", "headroom", "learn", "scope", "compare"},
	},
	"sources": {{"pipeline", "sim", "capture", "snippet"}, {"history", "otlp"}, {"tail", "remote", "demo", "simtest"}},
}

// height is a package's row, or -1 if it has none. A folder's own package stands above all of its rows.
func height(path string) int {
	top, name, below := strings.Cut(path, "/")
	if !below {
		return len(layers[top])
	}
	return slices.IndexFunc(layers[top], func(row []string) bool { return slices.Contains(row, name) })
}

func folderOf(path string) string {
	folder, _, _ := strings.Cut(path, "/")
	return folder
}

func allowedImport(from, path string) bool {
	folder := folderOf(from)
	to, ours := strings.CutPrefix(path, "ratetop/")
	switch {
	case !ours:
		return folder != "model" || !slices.Contains([]string{"os", "io", "net", "net/http"}, path)
	case folderOf(to) != folder:
		return slices.Contains(mayImport[folder], folderOf(to))
	}
	return layers[folder] == nil || height(to) >= 0 && height(to) < height(from)
}

func TestImportsRunOneWay(t *testing.T) {
	const format = `{{.ImportPath}}|{{join .Imports " "}}|{{join .TestImports " "}} {{join .XTestImports " "}}`
	out, err := exec.Command("go", "list", "-f", format, "ratetop/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		parts := strings.Split(line, "|")
		from := strings.TrimPrefix(parts[0], "ratetop/")
		if mayImport[folderOf(from)] == nil {
			continue
		}
		for path := range strings.FieldsSeq(parts[1]) {
			if !allowedImport(from, path) {
				t.Errorf("%s imports %s", from, path)
			}
		}
		for path := range strings.FieldsSeq(strings.Join(parts, " ")) {
			if strings.HasPrefix(path, "ratetop/") && slices.Contains(strings.Split(path, "/"), "internal") {
				t.Errorf("%s is, imports or is tested with %s", from, path)
			}
		}
	}
}
