package changes

import (
	"slices"
	"testing"
)

func TestMove(t *testing.T) {
	for _, c := range []struct{ down, from, up string }{
		{"--pace a=140ms", "--pace a=143ms", "--pace a=150ms"},
		{"--pace a=900ms", "--pace a=1s", "--pace a=1.1s"},
		{"", "--pace a=1ms", "--pace a=2ms"},
		{"--shift a=50s", "--shift a=1m", "--shift a=2m0s"},
		{"", "--concurrency a=1", "--concurrency a=2"},
		{"--batch 'a b=18'", "--batch 'a b=20'", "--batch 'a b=22'"},
		{"--scale a=1.4", "--scale a=1.5", "--scale a=1.6"},
		{"--scale a=90", "--scale a=100", ""},
		{"--try-limit k:b=35/20s,leaky", "--try-limit k:b=40/20s,leaky", "--try-limit k:b=45/20s,leaky"},
		{"--shared-limit k:30/15s", "--shared-limit k:30/15.9s", "--shared-limit k:30/18s"},
		{"--try-limit z=3r/s,burst=6", "--try-limit z=4r/s,burst=6", "--try-limit z=5r/s,burst=6"},
		{"", "--obey a", ""},
	} {
		flags, _ := Parse(c.from)
		from, _ := flags.Changes()
		for up, want := range map[bool]string{false: c.down, true: c.up} {
			if got, ok := Move(from[0], up); ok != (want != "") || ok && got.Flag() != want {
				t.Errorf("%s, up %v: got %s, %v", c.from, up, got.Flag(), ok)
			}
		}
	}
}

// FuzzParse checks that a change reads back as the workbench writes it.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`--pace 'a b=1s' --obey "it's"`, `--try-limit=b=8/2s --scale a\ b=2x`, "--shared-limit k:30/16s", "--key", "'", "-h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		flags, _ := Parse(line)
		changes, _ := flags.Changes()
		for _, c := range changes {
			Move(c, true)
			again, err := Parse(c.Flag())
			if read, _ := again.Changes(); err != nil || !slices.Contains(read, c) {
				t.Errorf("%q reads back as %v, %v", c.Flag(), read, err)
			}
		}
	})
}
