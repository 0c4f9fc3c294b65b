package tail

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

// A writer logs numbered calls, as an application does.
type writer struct {
	t     *testing.T
	path  string
	file  *os.File
	count int
	look  func() // lets the follower see the files as they are now
}

func newWriter(t *testing.T) *writer {
	w := &writer{t: t, path: filepath.Join(t.TempDir(), "app.log")}
	w.reopen()
	t.Cleanup(func() { _ = w.file.Close() })
	return w
}

func (w *writer) reopen() {
	if w.file != nil {
		check(w.t, w.file.Close())
	}
	w.file = must(os.OpenFile(w.path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
}

func (w *writer) line() string {
	w.count++
	return fmt.Sprintf(`{"time":%q,"job":"주문","url":"/x?n=%d","status":200}`+"\n", time.Now().Format(time.RFC3339Nano), w.count)
}

func (w *writer) write(n int) {
	for range n {
		must(w.file.WriteString(w.line()))
	}
}

func (w *writer) rename(from, to string) { check(w.t, os.Rename(w.path+from, w.path+to)) }

func (w *writer) compress(suffix string) {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	must(z.Write(must(os.ReadFile(w.path + suffix))))
	check(w.t, z.Close())
	check(w.t, os.WriteFile(w.path+suffix+".gz", b.Bytes(), 0o600))
	check(w.t, os.Chtimes(w.path+suffix+".gz", start, start))
	check(w.t, os.Remove(w.path+suffix))
}

func (w *writer) copyAndTruncate(round int) {
	check(w.t, os.WriteFile(fmt.Sprint(w.path, ".", round), must(os.ReadFile(w.path)), 0o600))
	check(w.t, os.Truncate(w.path, 0))
}

// exactlyOnce checks that every line has been read, and none twice even after a further look for files.
func (w *writer) exactlyOnce(r *running) {
	w.t.Helper()
	r.awaitCalls(w.count)
	r.look()
	w.write(1)
	s := r.awaitCalls(w.count)
	calls, _, err := r.Calls(w.t.Context(), call.Query{})
	check(w.t, err)
	seen := map[uint64]bool{}
	for _, c := range calls {
		seen[c.Request] = true
	}
	if s.Total.Calls != int64(w.count) || len(seen) != min(w.count, call.MaxQueried) || len(s.Keys[0].Jobs) != 1 ||
		slices.ContainsFunc(s.Sources, func(src snapshot.Source) bool { return src.Malformed > 0 }) {
		w.t.Errorf("%d calls, %d distinct, of %d written: %+v", s.Total.Calls, len(seen), w.count, s.Sources)
	}
}

var mishaps = map[string]func(w *writer, round int){
	"rename and create": func(w *writer, round int) {
		w.rename("", fmt.Sprint(".", round))
		w.reopen()
	},
	"a late writer": func(w *writer, round int) {
		w.rename("", fmt.Sprint(".", round))
		check(w.t, os.WriteFile(w.path, nil, 0o600))
		w.look()
		w.write(50)
		w.reopen()
	},
	"compress": func(w *writer, round int) {
		w.rename("", fmt.Sprint(".", round))
		w.reopen()
		w.compress(fmt.Sprint(".", round))
	},
	"delaycompress": func(w *writer, round int) {
		if round > 1 {
			w.rename(".1", fmt.Sprint(".", round))
			w.compress(fmt.Sprint(".", round))
		}
		w.rename("", ".1")
		w.reopen()
	},
	"delete and create": func(w *writer, _ int) {
		check(w.t, os.Remove(w.path))
		w.look()
		w.reopen()
	},
	"copytruncate": (*writer).copyAndTruncate,
	"copytruncate and compress": func(w *writer, round int) {
		w.copyAndTruncate(round)
		w.compress(fmt.Sprint(".", round))
	},
	"copytruncate with half an archive": func(w *writer, round int) {
		text, copied := must(os.ReadFile(w.path)), fmt.Sprint(w.path, ".", round)
		var half bytes.Buffer
		z := gzip.NewWriter(&half)
		must(z.Write(text[:len(text)*9/10]))
		check(w.t, z.Flush())
		check(w.t, os.WriteFile(copied, text, 0o600))
		check(w.t, os.Chtimes(copied, start, start))
		check(w.t, os.WriteFile(copied+".gz", half.Bytes(), 0o600))
		check(w.t, os.Truncate(w.path, 0))
	},
	"copytruncate under a writer that does not append": func(w *writer, round int) {
		size := must(w.file.Stat()).Size()
		w.copyAndTruncate(round)
		check(w.t, os.Truncate(w.path, size))
	},
	"half a line, and half a rune": func(w *writer, _ int) {
		line := w.line()
		half := strings.Index(line, "문") + 1
		must(w.file.WriteString(line[:half]))
		w.look()
		must(w.file.WriteString(line[half:]))
	},
}

// inParallel runs subtests at once whatever the number of cores: they spend their time waiting.
func inParallel(t *testing.T, tests map[string]func(*testing.T)) {
	done := make(chan bool)
	for name, test := range tests {
		go func() { done <- t.Run(name, test) }()
	}
	for range tests {
		<-done
	}
}

func TestNoLineIsLostOrDoubled(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be renamed")
	}
	tests := map[string]func(*testing.T){}
	for name, mishap := range mishaps {
		for _, how := range []string{"by name", "by directory", "with no events"} {
			tests[name+" "+how] = func(t *testing.T) {
				w := newWriter(t)
				w.write(20)
				source := w.path
				if how != "by name" {
					source = filepath.Dir(source)
				}
				r := follow(t, []string{source}, func(fs *Files) { fs.pollOnly = how == "with no events" })
				w.look = r.look
				for round := 1; round <= 3; round++ {
					w.write(100)
					r.awaitCalls(w.count)
					w.write(100) // unread as the mishap comes
					mishap(w, round)
				}
				w.write(100)
				w.exactlyOnce(r)
				if notes := fmt.Sprint(r.last.Sources[0].Notes); strings.Contains(notes, "possible gap") != strings.HasPrefix(name, "copytruncate") {
					t.Errorf("notes: %s", notes)
				}
			}
		}
	}
	tests["a link is swapped"] = func(t *testing.T) {
		w, link := newWriter(t), filepath.Join(t.TempDir(), "current")
		check(t, os.Symlink(w.path, link))
		r := follow(t, []string{link})
		for range 3 {
			w.write(100)
			r.awaitCalls(w.count)
			w.write(100)
			w.path += "x"
			w.reopen()
			check(t, os.Symlink(w.path, link+".new"))
			check(t, os.Rename(link+".new", link))
		}
		w.exactlyOnce(r)
	}
	tests["a new day's file"] = func(t *testing.T) {
		w := newWriter(t)
		w.write(5)
		r := follow(t, []string{filepath.Join(filepath.Dir(w.path), "app*")})
		w.path += "-2026-12-26"
		w.reopen()
		r.look()
		w.write(5)
		w.exactlyOnce(r)
	}
	inParallel(t, tests)
}

func TestUnderTheRealLogrotate(t *testing.T) {
	if _, err := exec.LookPath("logrotate"); err != nil && os.Getenv("CI") == "" {
		t.Skip("logrotate is not installed")
	}
	tests := map[string]func(*testing.T){}
	for _, directives := range []string{"create", "create\ncompress", "create\ncompress\ndelaycompress", "copytruncate"} {
		tests[directives] = func(t *testing.T) {
			w, dir := newWriter(t), t.TempDir()
			conf := filepath.Join(dir, "conf")
			check(t, os.WriteFile(conf, fmt.Appendf(nil, "%q {\nrotate 9\n%s\n}\n", w.path, directives), 0o600))
			r := follow(t, []string{w.path + "*"})
			for range 4 {
				w.write(500)
				r.awaitCalls(w.count)
				w.write(500)
				if out, err := exec.CommandContext(t.Context(), "logrotate", "--force", "--state", filepath.Join(dir, "state"), conf).CombinedOutput(); err != nil {
					t.Fatalf("%v: %s", err, out)
				}
				w.reopen()
			}
			w.exactlyOnce(r)
		}
	}
	inParallel(t, tests)
}

func TestAMissingFileShowsWhyAndRecovers(t *testing.T) {
	w := newWriter(t)
	r := follow(t, []string{w.path})
	w.rename("", ".gone")
	r.await("a failure", func(s *snapshot.Snapshot) bool {
		return s.Sources[0].State == snapshot.SourceFailing && s.Sources[0].Error != ""
	})
	w.reopen()
	w.write(1)
	if s := r.awaitCalls(1); s.Sources[0].State != snapshot.SourceFollowing {
		t.Errorf("%+v", s.Sources)
	}
}

func TestAThousandFilesAFloodOfEventsAndNoDescriptorLeft(t *testing.T) {
	descriptors := func() int {
		open, _ := os.ReadDir("/proc/self/fd") // none where there is no such directory
		return len(open)
	}
	before := descriptors()
	t.Run("following", func(t *testing.T) {
		dir, w := t.TempDir(), &writer{}
		appendToAll := func(files int) {
			for i := range files {
				f := must(os.OpenFile(filepath.Join(dir, fmt.Sprint("w", i, "x.log")), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
				must(f.WriteString(w.line()))
				check(t, f.Close())
			}
		}
		appendToAll(500)
		// Nothing reads the watcher's queue until the follower's answer is taken, so that it overflows.
		r := follow(t, []string{dir})
		looked := make(chan struct{})
		r.files.wake <- looked
		for range 20 {
			appendToAll(1000)
		}
		<-looked
		if s := r.awaitCalls(w.count); s.Total.Calls != int64(w.count) || len(s.Sources) != 1000 {
			t.Errorf("%d calls of %d from %d sources", s.Total.Calls, w.count, len(s.Sources))
		}
	})
	if after := descriptors(); after > before {
		t.Errorf("%d descriptors, %d before", after, before)
	}
}

func TestAnExchangeIsShownOnceItsLinesStop(t *testing.T) {
	w := newWriter(t)
	r := follow(t, []string{w.path})
	must(w.file.WriteString("> GET /x HTTP/1.1\n< HTTP/1.1 429 Too Many Requests\n< Retry-After: 60\n"))
	if s := r.awaitCalls(1); s.Mode != snapshot.LiveMode || s.Keys[0].State != snapshot.Blocked || s.Keys[0].Waits.Max != time.Minute {
		t.Errorf("%+v", s.Keys[0])
	}
}

func TestAFileAndItsArchiveAreReadOnce(t *testing.T) {
	w := newWriter(t)
	w.write(30)
	var archive bytes.Buffer
	z := gzip.NewWriter(&archive)
	must(z.Write(must(os.ReadFile(w.path))))
	check(t, z.Close())
	check(t, os.WriteFile(w.path+".gz", archive.Bytes(), 0o600))
	r := follow(t, []string{w.path + ".gz", w.path})
	w.write(5)
	w.exactlyOnce(r)
}

func TestDeletedFilesShareOneRowAndKeepTheirCounts(t *testing.T) {
	const files, ownRows = 250, 200
	dir := t.TempDir()
	for i := range files {
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint("run-", i, ".log")), fmt.Appendf(nil, "GET /x/%d 429\n", i), 0o600))
	}
	r := follow(t, []string{dir})
	for _, entry := range must(os.ReadDir(dir)) {
		check(t, os.Remove(filepath.Join(dir, entry.Name())))
	}
	r.look()
	r.pipeline.ShiftClock(time.Minute) // past the wait for a late writer
	var lines int64
	for _, src := range r.await("one row", func(s *snapshot.Snapshot) bool { return len(s.Sources) == ownRows+1 }).Sources {
		lines += src.Lines
	}
	if lines != files {
		t.Errorf("%d lines, want %d", lines, files)
	}
}

func TestAnEmptyFileComesToHoldBatches(t *testing.T) {
	path := filepath.Join(t.TempDir(), "spans.json")
	check(t, os.WriteFile(path, nil, 0o600))
	r := follow(t, []string{path})
	check(t, os.WriteFile(path, must(os.ReadFile("../../testdata/otlp/otlp-spans-a.jsonl")), 0o600))
	r.look()
	if s := r.awaitCalls(6); s.Total.Throttled != 2 {
		t.Errorf("%d throttled, want 2", s.Total.Throttled)
	}
}
