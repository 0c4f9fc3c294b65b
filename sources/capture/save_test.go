package capture

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func TestNoRunDestroysAnEarlierCapture(t *testing.T) {
	for _, save := range []string{"calls.jsonl", "calls", "link.jsonl", "new/folder/", "."} {
		t.Run(save, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if save == "link.jsonl" && os.Symlink("target.jsonl", save) != nil {
				t.Skip("no symbolic links")
			}
			var want, got []string
			for run := range 3 {
				file, err := Create(save)
				check(t, err)
				if left := contentOf(t, file.Path); left != "" {
					t.Fatalf("run %d starts with %s", run, left)
				}
				want = append(want, fmt.Sprintf(`{"hook_loaded":"node %d"}`, run))
				check(t, os.WriteFile(file.Path, []byte(want[run]), 0o600))
				check(t, file.Close())
			}
			entries, err := os.ReadDir(filepath.Dir(save))
			check(t, err)
			for _, entry := range entries {
				if entry.Type().IsRegular() {
					got = append(got, contentOf(t, filepath.Join(filepath.Dir(save), entry.Name())))
				}
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("kept %q", got)
			}
		})
	}
}

func TestAnEarlierCaptureIsNamedForItsLastWrite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.jsonl")
	check(t, os.WriteFile(path, []byte(`{"hook_loaded":"python 3.11.2"}`), 0o600))
	check(t, os.Chtimes(path, time.Time{}, time.Date(2026, 12, 25, 14, 5, 0, 0, time.Local)))
	file, err := Create(path)
	check(t, err)
	if file.Path != path || filepath.Base(file.Earlier) != "calls-2026-12-25T140500.jsonl" {
		t.Errorf("writes to %s, and moved the earlier one to %s", file.Path, file.Earlier)
	}
}

func TestSaveTakesAnEmptyFileButNoOther(t *testing.T) {
	for _, content := range []string{"", "x", "import requests\n", `{"status":429,"job":"sync"}`} {
		path := filepath.Join(t.TempDir(), "file")
		check(t, os.WriteFile(path, []byte(content), 0o600))
		_, err := Create(path)
		refused := err != nil && strings.Contains(err.Error(), "not a capture")
		if refused != (content != "") || contentOf(t, path) != content {
			t.Errorf("%q: %v, and it now holds %q", content, err, contentOf(t, path))
		}
	}
}
