//go:build unix

package tail

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"ratetop/model/snapshot"
)

func TestAFileThatBecomesAPipeFailsAlone(t *testing.T) {
	m := newMirror(t, "a.log", map[string][]byte{"a.log": numbered(0, 10)})
	path := filepath.Join(m.dir, "a.log")
	check(t, os.Remove(path))
	check(t, syscall.Mkfifo(path, 0o600))
	m.expect(10)
	if source := m.last.Sources[1]; source.State != snapshot.SourceFailing {
		t.Errorf("%+v", source)
	}
	check(t, os.Remove(path))
	m.put("a.log", numbered(10, 15))
	m.expect(15)
}

func TestAPipeWithNoWriterHoldsUpNeitherTheStartNorTheEnd(t *testing.T) {
	w := newWriter(t)
	late, never := w.path+".late", w.path+".never"
	check(t, syscall.Mkfifo(late, 0o600))
	check(t, syscall.Mkfifo(never, 0o600))
	r := follow(t, []string{never, late, w.path})
	w.write(10)
	r.awaitCalls(10)
	check(t, os.WriteFile(late, numbered(0, 5), 0o600))
	r.awaitCalls(15)
}
