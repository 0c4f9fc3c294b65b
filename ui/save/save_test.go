package save

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"testing"
)

func TestSaveOverwritesNothingAndLeavesNoHalfPair(t *testing.T) {
	for name, c := range map[string]struct {
		taken []string
		want  string
	}{
		"a free name":           {nil, "p"},
		"the HTML is taken":     {[]string{"p.html"}, "p-2"},
		"the Markdown is taken": {[]string{"p.md"}, "p-2"},
		"two names are taken":   {[]string{"p.html", "p-2.md"}, "p-3"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			want := map[string]string{c.want + ".html": "html", c.want + ".md": "markdown"}
			for _, file := range c.taken {
				want[file] = "earlier"
				if err := os.WriteFile(file, []byte("earlier"), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if used, err := (Files{}).Save("p", []byte("html"), []byte("markdown")); err != nil || used != c.want {
				t.Fatalf("saved as %s, want %s (%v)", used, c.want, err)
			}
			entries, err := os.ReadDir(".")
			if err != nil {
				t.Fatal(err)
			}
			got := map[string]string{}
			for _, entry := range entries {
				content, err := os.ReadFile(entry.Name())
				if err != nil {
					t.Fatal(err)
				}
				got[entry.Name()] = string(content)
			}
			if !maps.Equal(got, want) {
				t.Errorf("the folder has %v, want %v", got, want)
			}
		})
	}
}

func TestSaveReportsAMissingFolder(t *testing.T) {
	if _, err := (Files{}).Save(t.TempDir()+"/missing/p", nil, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
