package sources

import (
	"slices"

	"ratetop/model"
)

// maxGoneRows is how many deleted files keep a row of their own under Sources.
const maxGoneRows = 200

// foldRows sums the oldest of the deleted files' rows into one.
func (fw *follower) foldRows() {
	for len(fw.left) > maxGoneRows {
		path := fw.left[0]
		src := fw.rows[path]
		if fw.byPath[path] == nil {
			if slices.ContainsFunc(fw.open, func(f *file) bool { return f.source == src }) {
				return // it is still read
			}
			fw.post(func() { fw.fold(src) })
		}
		delete(fw.rows, path)
		fw.left = fw.left[1:]
	}
}

func (s *Session) fold(src *source) {
	s.take(src.assembler.Flush(s.now()))
	d, sum := src.describe(), &s.gone
	sum.Name, sum.Kind, sum.State = "(deleted files)", model.FileSource, model.SourceEnded
	sum.Lines, sum.Calls, sum.Ignored, sum.Malformed = sum.Lines+d.Lines, sum.Calls+d.Calls, sum.Ignored+d.Ignored, sum.Malformed+d.Malformed
	s.sources = slices.DeleteFunc(s.sources, func(other *source) bool { return other == src })
}
