package tail

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// maxHeads caps the closed files whose copies are still known as such.
const maxHeads = 4096

func (fw *follower) remember(head []byte) {
	fw.heads = append(fw.heads[max(len(fw.heads)+1-maxHeads, 0):], head)
}

// rotatedName matches app.log.1, app.1.log, app.log-20261225 and app.log.gz.
var rotatedName = regexp.MustCompile(`\.\d+(\.\w+)?$|\d{4}-?\d\d-?\d\d|\.(gz|zst|zstd|old|bak)$`)

// temporaryName matches what rsync, browsers and scripts write to before they rename it.
var temporaryName = regexp.MustCompile(`^\.|^tmp\.|(\.(tmp|temp|part|partial|filepart|crdownload|new)|~)$`)

// isCopy says whether a new file has a rotated file's name, and so far holds only what another has given. A new day's
// log has such a name too, and is taken as soon as its content differs. A longer copy waits for its final name.
func (fw *follower) isCopy(f *file) bool {
	name := filepath.Base(f.path)
	temporary := temporaryName.MatchString(name)
	starts := func(head []byte) bool { return bytes.HasPrefix(head, f.head) }
	copies := func(other *file) bool {
		return starts(other.head) || temporary && other.timed() && bytes.HasPrefix(f.head, other.head)
	}
	return (temporary || rotatedName.MatchString(name)) && (slices.ContainsFunc(fw.heads, starts) || slices.ContainsFunc(fw.open, copies))
}

// readRestFromCopy deals with a file that was truncated: it takes the unread lines from the copy, if there is one. Lines
// written between the copy and the truncation are in neither. The file may yet be filled with the same lines again.
func (fw *follower) readRestFromCopy(f *file) {
	f.gap = "no copy of the unread lines was found"
	if rest, copied := fw.findCopy(f); rest != nil {
		f.raw.Reader = readerFunc(func(p []byte) (int, error) {
			n, err := rest.Read(p)
			f.advance(p[:n])
			return n, err
		})
		for err := error(nil); err == nil && fw.ctx.Err() == nil; {
			err = f.log.DeliverNext()
		}
		copied.close()
		f.raw.Reader = readerFunc(f.read)
		f.gap = "lines written during the copy are in no file"
	}
}

// startAfresh reads a truncated file as a new log.
func (fw *follower) startAfresh(f *file) {
	f.log.DeliverRest()
	fw.remember(f.head)
	f.row.Note("truncated at " + fw.pipeline.Now().Format("15:04:05 MST") + ": possible gap, " + f.gap)
	f.index.Lose()
	f.rewind(nil)
}

// wasRotated says whether what was read of a file is still there under another name.
func (fw *follower) wasRotated(f *file) bool {
	_, copied := fw.findCopy(f)
	if copied != nil {
		copied.close()
	}
	return copied != nil
}

// findCopy returns what follows the read position in a sibling that has the same bytes before it. A copy is removed
// only once its archive is whole, so archives are listed, and tried, after the plain files.
func (fw *follower) findCopy(f *file) (io.Reader, *handle) {
	for _, compressed := range []bool{false, true} {
		for _, path := range fw.siblings(f.path) {
			h, err := fw.disk.open(path)
			if err != nil {
				continue
			}
			if rest := f.restIn(h, compressed); rest != nil {
				return rest, h
			}
			h.close()
		}
	}
	return nil, nil
}

// restIn returns what follows the read position in a copy, or nil if it is no copy, or not compressed as asked.
func (f *file) restIn(h *handle, compressed bool) io.Reader {
	magic := make([]byte, magicSize)
	_, _ = h.ReadAt(magic, 0) // an error comes again below
	if isCompressed(magic) != compressed {
		return nil
	}
	before := make([]byte, len(f.anchor))
	start := f.offset - int64(len(before))
	r := h.from(start)
	if compressed {
		r = decompressed(h.from(0), magic)
		if _, err := io.CopyN(io.Discard, r, start); err != nil {
			return nil
		}
	}
	if _, err := io.ReadFull(r, before); err != nil || !bytes.Equal(before, f.anchor) {
		return nil
	}
	return r
}

// maxSiblings is how many of the newest rotated files are searched.
const maxSiblings = 8

// siblings lists the files that rotation may have made of a path, newest first.
func (o *Opener) siblings(path string) (paths []string) {
	dir, base := filepath.Dir(path), filepath.Base(path)
	entries, _ := o.disk.readDir(dir) // with no directory there are none
	var infos []os.FileInfo
	for _, e := range entries {
		if name := e.Name(); name != base && strings.HasPrefix(name, strings.TrimSuffix(base, filepath.Ext(base))) {
			if info, err := ask(o.disk, filepath.Join(dir, name), e.Info); err == nil && info.Mode().IsRegular() {
				infos = append(infos, info)
			}
		}
	}
	slices.SortStableFunc(infos, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range infos[:min(len(infos), maxSiblings)] {
		paths = append(paths, filepath.Join(dir, info.Name()))
	}
	return paths
}
