package watch

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"ratetop/model/snapshot"
)

// A file grows in the minutes for which grows is true, and is listed from the minute from on.
type file struct {
	name         string
	age          time.Duration // of its last call at the start
	from         int
	grows, fails func(minute int) bool
}

func between(from, to int) func(int) bool { return func(m int) bool { return m >= from && m < to } }

func TestSourcesAreToldOnceAndRotationsNever(t *testing.T) {
	const day = 24 * time.Hour
	always := between(0, 99)
	pause := func(m int) bool { return m < 5 || m >= 40 }
	for name, c := range map[string]struct {
		files []file
		named []string
		want  []string
	}{
		"two fall silent and come back": {
			files: []file{{name: "w-1.log", grows: pause}, {name: "w-2.log", grows: pause}, {name: "w-3.log", grows: always}},
			want:  []string{"source-silent [w-1.log w-2.log]", "source-back [w-1.log w-2.log]"},
		},
		"one fails": {
			files: []file{{name: "a.log", grows: pause, fails: between(5, 40)}},
			want:  []string{"source-failing [a.log]", "source-back [a.log]"},
		},
		"old files in a directory": {files: []file{{name: "a.log", grows: always}, {name: "a.log.1", age: time.Minute}, {name: "import.log", age: day}}},
		"rotations named by the shell": {
			files: []file{{name: "a.log", grows: always}, {name: "a.log.2.gz", age: day}}, named: []string{"a.log", "a.log.2.gz"},
		},
		"a file for each day": {files: []file{{name: "a-2026-01-01.log", grows: between(0, 10)}, {name: "a-2026-01-02.log", from: 10, grows: always}}},
		"a named log that is dead": {
			files: []file{{name: "a.log", grows: always}, {name: "b.log", age: day}}, named: []string{"b.log"},
			want: []string{"source-silent [b.log]"},
		},
		"a directory that is dead": {files: []file{{name: "a.log", age: day}}, named: []string{"logs"}, want: []string{"source-silent [logs]"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(options(func(o *Options) { o.Sources = c.named }))
			lines := make([]int64, len(c.files))
			var got []string
			for minute := range 60 {
				s := &snapshot.Snapshot{Now: start.Add(time.Duration(minute) * time.Minute)}
				for i, f := range c.files {
					if minute < f.from {
						continue
					}
					if f.grows != nil && f.grows(minute) {
						lines[i]++
					}
					src := snapshot.Source{Name: f.name, Kind: snapshot.FileSource, State: snapshot.SourceFollowing, Lines: 1 + lines[i], Last: start.Add(-f.age)}
					if f.fails != nil && f.fails(minute) {
						src.Error = "permission denied"
					}
					s.Sources = append(s.Sources, src)
				}
				for _, e := range w.See(s, s.Now) {
					got = append(got, fmt.Sprint(e.Kind, " ", e.Sources))
				}
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
