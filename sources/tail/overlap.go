package tail

import (
	"bytes"
	"io"
)

// maxOverlap is how much of a rewritten file is searched for the last lines that were read.
const maxOverlap = 64 << 20

// findOverlap compares a file with an earlier one whose first lines it lacks, as after kubectl logs --tail N > FILE. If
// the two overlap, it also returns how many of the file's bytes have been read.
func (fw *follower) findOverlap(f, earlier *file) (likeness, int64) {
	last := earlier.anchor
	if !timeOfDay.Match(last) {
		return different, 0
	}
	text, err := io.ReadAll(io.LimitReader(f.handle.from(0), maxOverlap))
	if err != nil {
		return shorter, 0
	}
	if i := bytes.Index(text, last); i >= 0 {
		return overlaps, int64(i + len(last))
	}
	for rest := last; timeOfDay.Match(rest); _, rest, _ = bytes.Cut(rest, []byte{'\n'}) {
		if bytes.HasPrefix(text, rest) {
			return overlaps, int64(len(rest))
		}
	}
	// While a file that is being written has no later time than was read, the overlap may be still to come.
	if size := int64(len(text)); size != f.comparedSize {
		f.comparedSize, f.grew = size, fw.pipeline.Now()
	}
	skimmer := f.row.Parser.NewSkimmer(f.info.ModTime())
	if fw.pipeline.Now().Sub(f.grew) < lateWriter && skimmer.Latest(text) <= skimmer.Latest(last) {
		return undecided, 0
	}
	return different, 0
}
