package tail

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"ratetop/model/call"
	"ratetop/model/snapshot"
)

const pastALateWriter = 6 * time.Second

// A mirror is a followed directory that files are copied into.
type mirror struct {
	*running
	dir     string
	marker  *writer // whose next line shows that all that was read before it has been counted
	written int
}

// newMirror follows a file by its name or, given no name, the directory.
func newMirror(t *testing.T, name string, files map[string][]byte, tune ...func(*Files)) *mirror {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced")
	}
	m := &mirror{running: &running{t: t}, dir: t.TempDir(), marker: newWriter(t)}
	for name, content := range files {
		m.put(name, content)
	}
	m.running = follow(t, []string{m.marker.path, filepath.Join(m.dir, name)}, tune...)
	return m
}

// put writes a file in place, and dates it so that it does not seem to be in the middle of being written.
func (m *mirror) put(name string, content []byte) {
	m.written++
	path, date := filepath.Join(m.dir, name), start.Add(time.Duration(m.written)*time.Second)
	check(m.t, os.WriteFile(path, content, 0o600))
	check(m.t, os.Chtimes(path, date, date))
}

func (m *mirror) expect(calls int) {
	m.t.Helper()
	m.look()
	m.marker.write(1)
	s := m.await("the marker", func(s *snapshot.Snapshot) bool { return s.Sources[0].Calls == int64(m.marker.count) })
	var malformed int64
	for _, source := range s.Sources {
		malformed += source.Malformed
	}
	if got := int(s.Total.Calls) - m.marker.count; got != calls || malformed > 0 {
		m.t.Fatalf("%d calls, want %d: %+v", got, calls, s.Sources)
	}
}

func numbered(from, to int) (log []byte) {
	for i := from; i < to; i++ {
		at := start.Add(time.Duration(i) * time.Second)
		log = fmt.Appendf(log, `{"time":%q,"url":"/x?n=%x","status":200}`+"\n", at.Format(time.RFC3339), uint32(i)*2654435761)
	}
	return log
}

func gzipped(text []byte) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	must(z.Write(text))
	_ = z.Close() // writing to memory cannot fail
	return b.Bytes()
}

// forms are the ways to save the first n calls, by file name.
var forms = map[string]func(n int) []byte{
	"a.log":            func(n int) []byte { return numbered(0, n) },
	"a-2026-03-01.log": func(n int) []byte { return numbered(0, n) },
	"a.log.gz":         func(n int) []byte { return gzipped(numbered(0, n)) },
	"a.log.zst":        func(n int) []byte { return must(zstd.NewWriter(nil)).EncodeAll(numbered(0, n), nil) },
	"a.json": func(n int) []byte {
		return fmt.Appendf(nil, "[%s]\n", bytes.ReplaceAll(bytes.TrimSpace(numbered(0, n)), []byte("\n"), []byte(",\n")))
	},
	"a.csv": func(n int) []byte {
		table := []byte("time,url,status\n")
		for i := range n {
			table = fmt.Appendf(table, "%s,/x?n=%d,200\n", start.Add(time.Duration(i)*time.Second).Format(time.RFC3339), i)
		}
		return table
	},
}

func TestALongerCopyCountsOnlyWhatIsNew(t *testing.T) {
	inSteps := func(m *mirror, name string, content []byte) {
		for _, size := range []int{0, 1, 40, len(content) / 3, len(content) * 9 / 10, len(content)} {
			m.put(name, content[:size])
			m.look()
		}
	}
	ways := map[string]func(m *mirror, name string, content []byte){
		"rewritten": inSteps,
		"renamed over": func(m *mirror, name string, content []byte) {
			inSteps(m, "."+name+".x1Yz", content)
			check(m.t, os.Rename(filepath.Join(m.dir, "."+name+".x1Yz"), filepath.Join(m.dir, name)))
		},
		"renamed over from a name in sight": func(m *mirror, name string, content []byte) {
			m.put(name+".tmp", content)
			m.look()
			check(m.t, os.Rename(filepath.Join(m.dir, name+".tmp"), filepath.Join(m.dir, name)))
		},
		"deleted long before": func(m *mirror, name string, content []byte) {
			check(m.t, os.Remove(filepath.Join(m.dir, name)))
			m.look()
			m.pipeline.ShiftClock(pastALateWriter)
			m.look()
			inSteps(m, name, content)
		},
	}
	tests := map[string]func(*testing.T){}
	for name, form := range forms {
		for way, replace := range ways {
			for how, source := range map[string]string{"by name": name, "by directory": ""} {
				tests[name+" "+way+" "+how] = func(t *testing.T) {
					m := newMirror(t, source, map[string][]byte{name: form(5)})
					for _, n := range []int{100, 100, 300} {
						replace(m, name, form(n))
						m.expect(n)
					}
					if calls, whole, err := m.Calls(t.Context(), call.Query{From: start, To: start.Add(time.Hour)}); len(calls) != 300 || !whole {
						t.Errorf("%d calls can be looked up; whole: %v, %v", len(calls), whole, err)
					}
				}
			}
		}
	}
	inParallel(t, tests)
}

func TestAnArchiveIsFinishedOnceItIsWhole(t *testing.T) {
	const calls = 5000
	tests := map[string]func(*testing.T){}
	for _, name := range []string{"a.log.gz", "a.log.zst", "a.json"} {
		whole := forms[name](calls)
		for _, size := range []int{0, 1, 12, len(whole) / 2, len(whole) - 3} {
			tests[fmt.Sprint(name, " from ", size)] = func(t *testing.T) {
				m := newMirror(t, "", map[string][]byte{name: whole[:size]})
				m.put(name, whole[:max(size, len(whole)*3/4)])
				m.look()
				m.put(name, whole)
				m.expect(calls)
			}
		}
	}
	inParallel(t, tests)
}

func TestANewLogThatStartsAlikeIsReadInFull(t *testing.T) {
	banner := strings.Repeat("# built 2026-01-01 10:00:00\n", 40)
	untimed := strings.Repeat(`{"url":"/x","status":200}`+"\n", 10)
	for name, c := range map[string]struct {
		before, after string
		rotated       bool
		want          int
	}{
		"one banner":            {banner + string(numbered(0, 500)), banner + string(numbered(500, 550)), false, 550},
		"no times, and shorter": {untimed + untimed, untimed, false, 30},
		"no times, and rotated": {untimed, untimed + untimed, true, 30},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMirror(t, "a.log", map[string][]byte{"a.log": []byte(c.before)})
			if c.rotated {
				check(t, os.Rename(filepath.Join(m.dir, "a.log"), filepath.Join(m.dir, "a.log.1")))
			}
			m.put("a.log", []byte(c.after))
			m.awaitCalls(c.want) // calls with no time are held for a moment
			m.expect(c.want)
		})
	}
}

func TestQuietFilesMakeWayAndAreReadOnIfTheyGrow(t *testing.T) {
	const files = 230 // so that the first has lost its row too
	m := newMirror(t, "", nil, func(fs *Files) { fs.fileCap = 4 })
	for i := range files {
		m.put(fmt.Sprint("run", i, "x.log"), numbered(10*i, 10*i+1))
		m.look()
	}
	m.pipeline.ShiftClock(pastALateWriter)
	m.expect(files)
	for n, i := range []int{0, files - 20, files - 6} {
		m.put(fmt.Sprint("run", i, "x.log"), numbered(10*i, 10*i+2))
		m.expect(files + n + 1)
	}
}

func TestAFileThatDropsItsEarlyLinesCountsOnlyWhatIsNew(t *testing.T) {
	ways := map[string]func(m *mirror, content []byte){
		"rewritten": func(m *mirror, content []byte) {
			for _, size := range []int{0, 30, len(content) / 3, len(content)} {
				m.put("a.log", content[:size])
				m.look()
			}
		},
		"renamed over": func(m *mirror, content []byte) {
			m.put("next", content)
			check(m.t, os.Rename(filepath.Join(m.dir, "next"), filepath.Join(m.dir, "a.log")))
		},
	}
	for way, replace := range ways {
		t.Run(way, func(t *testing.T) {
			m := newMirror(t, "a.log", map[string][]byte{"a.log": numbered(0, 200)})
			for _, end := range []int{230, 230, 428, 628} {
				replace(m, numbered(end-200, end))
				m.expect(end)
			}
		})
	}
}

func TestACopyThatIsMadeWhileFollowingCountsOnce(t *testing.T) {
	m := newMirror(t, "", map[string][]byte{"a.log": numbered(0, 100), "a.log.bak": numbered(0, 50)})
	m.put("a (1).log", numbered(0, 100))
	m.put("notes.txt", numbered(0, 30))
	m.expect(100)
	m.put("a.log", numbered(0, 200))
	m.put("a.log.bak", numbered(0, 200))
	m.put("notes.txt", numbered(0, 210))
	m.expect(210)
	m.put("b.log", numbered(0, 40))
	m.expect(210)
	m.put("b.log", append(numbered(0, 40), numbered(300, 310)...)) // a replica after all
	m.expect(260)
}
