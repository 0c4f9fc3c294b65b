package sources

import (
	"bytes"
	"cmp"
	"io"
	"time"

	"ratetop/model"
)

// findSpan places --since and --until. A duration counts back from now, or from the end of logs that are finished.
func (s *Session) findSpan() (since, until time.Time, err error) {
	var first, last model.Instant
	if (s.cfg.Since.relative() || s.cfg.Until.relative()) && len(s.remotes) == 0 {
		for _, p := range s.pipes {
			if !s.cfg.Follow {
				if err := s.spool(p); err != nil {
					return since, until, err
				}
				p.from = nil
			}
		}
		for _, f := range s.files {
			if from, to := s.extent(f); to != 0 {
				first, last = min(cmp.Or(first, from), from), max(last, to)
			}
		}
	}
	end := s.now()
	if last != 0 && end.Sub(last.Time()).Abs() > liveWithin {
		end = last.Time()
	}
	return s.cfg.span(first.Time(), end)
}

// probeSize is how much of a file is parsed to learn the time at one place in it.
const probeSize = 64 << 10

// extent returns the earliest and latest times near a file's two ends, or in all of it where it cannot be sought in.
func (s *Session) extent(f *file) (first, last model.Instant) {
	size := f.info.Size()
	for length := int64(probeSize); f.shape.seekable && 4*length < size; length *= 8 {
		a, b := s.probe(f, 0, length)
		c, d := s.probe(f, size-length, length)
		if b != 0 && d != 0 {
			if a <= d && !s.risesUpTo(f, size-length, max(b, d)) { // its latest call may be anywhere
				break
			}
			return min(a, c), max(b, d)
		}
	}
	return s.probe(f, 0, -1)
}

// probe returns the earliest and latest times of the calls in a part of a file, or in the rest if length is negative.
func (s *Session) probe(of *file, offset, length int64) (first, last model.Instant) {
	f, err := s.openFile(of.path, of.source)
	if err != nil {
		return 0, 0
	}
	defer f.close()
	if f.skip(offset, 100) != nil { // any line past a header will do
		return 0, 0
	}
	text := f.text
	if length >= 0 {
		text = io.LimitReader(text, length)
	}
	note := func(calls []model.Call) {
		for i := range calls {
			if t := calls[i].Time; t != 0 {
				first, last = min(cmp.Or(first, t), t), max(last, t)
			}
		}
	}
	worker, assembler := s.parser.NewWorker(), s.parser.NewAssembler()
	for err == nil && s.crew.ctx.Err() == nil {
		b, readErr := f.splitter.Next(text, blockSize)
		if err = readErr; b == nil && err != nil {
			b = f.splitter.Rest()
		}
		if b != nil {
			worker.Parse(b)
			note(assembler.Assemble(b))
		}
	}
	note(assembler.Flush(s.now()))
	return first, last
}

// skipTo bisects a plain file that runs forwards for a place shortly before t, and moves on to it. The lines before
// it are only counted, so that line numbers stay true.
func (s *Session) skipTo(f *file, t model.Instant) {
	low, high := int64(0), f.info.Size()
	if !f.shape.seekable || high < 16*probeSize {
		return
	}
	if _, start := s.probe(f, 0, probeSize); start == 0 || start >= t {
		return
	}
	for high-low > 4*probeSize {
		middle := (low + high) / 2
		if _, last := s.probe(f, middle, probeSize); last != 0 && last < t {
			low = middle
		} else {
			high = middle
		}
	}
	if low == 0 || !s.risesUpTo(f, low, t) {
		return
	}
	var offset, line int64 = 0, 1
	buffer := make([]byte, 1<<20)
	for at := int64(0); at < low; {
		n, err := f.handle.ReadAt(buffer[:min(int64(len(buffer)), low-at)], at)
		if err != nil {
			return
		}
		if i := bytes.LastIndexByte(buffer[:n], '\n'); i >= 0 {
			offset, line = at+int64(i)+1, line+int64(bytes.Count(buffer[:n], []byte{'\n'}))
		}
		at += int64(n)
	}
	if f.skip(offset, line) != nil {
		s.rewind(f, nil)
	}
}

// risesUpTo samples a file before an offset, and says whether its times rise and stay before t. They do not in several
// logs joined end to end, or in an export that is not sorted.
func (s *Session) risesUpTo(f *file, offset int64, t model.Instant) bool {
	const samples = 32
	var latest model.Instant
	for i := range int64(samples) {
		first, last := s.probe(f, offset*i/samples, probeSize/2)
		if last == 0 {
			continue
		}
		if last >= t.Add(disorder) || last.Add(disorder) < latest {
			return false
		}
		latest = max(latest, first)
	}
	return true
}
