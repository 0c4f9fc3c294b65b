package tail

import (
	"bytes"
	"context"
	"io"
	"time"

	"ratetop/model/call"
	"ratetop/sources/pipeline"
)

// probeSize is how much of a file is parsed to learn the time at one place in it.
const probeSize = 64 << 10

// fewCalls is too few to tell a stray time among them from a good one.
const fewCalls = 128

// mostOfAYear between two samples may only show that their dates have no year, and were given different ones.
const mostOfAYear = 300 * 24 * time.Hour

// probed is what the calls in a part of a file show.
type probed struct {
	first, last call.Instant // the earliest and latest times
	final       call.Instant // the time of the last call
	calls       int
}

// extent returns a file's earliest and latest times: from its two ends if it runs forwards, or else from all of it.
func (f *file) extent(ctx context.Context) (first, last call.Instant) {
	size := f.info.Size()
	for length := int64(probeSize); f.content.seekable && 4*length < size; length *= 8 {
		head, tail := f.probe(ctx, 0, length), f.probe(ctx, size-length, length)
		if head.calls == 0 || tail.calls <= fewCalls {
			continue
		}
		forwards := head.last <= tail.last && tail.last.Sub(tail.final) <= pipeline.Disorder
		if !forwards || tail.last.Sub(head.last) > mostOfAYear || !f.risesUpTo(ctx, size-length, tail.last) {
			break // its latest call may be anywhere
		}
		if offset, _ := f.skim(ctx, size-length, tail.last.Add(pipeline.Disorder)); offset < size-length-probeSize {
			break
		}
		return min(head.first, tail.first), tail.last
	}
	all := f.probe(ctx, 0, -1)
	// A few calls from the future have no neighbours to be mended by, and must not place the end of other files.
	if all.calls <= fewCalls && all.first > call.InstantOf(f.pipeline.Now().Add(5*pipeline.Disorder)) {
		return 0, 0
	}
	return all.first, all.last
}

// probe reads a part of a file, or the rest if length is negative.
func (f *file) probe(ctx context.Context, offset, length int64) (s probed) {
	log, release := f.openAt(f.path, f.row, offset, 100) // any line past a header will do
	if log == nil {
		return s
	}
	defer release()
	if length >= 0 {
		log.Text = io.LimitReader(log.Text, length)
	}
	log.ReadAll(ctx, func(calls []call.Call) {
		for i := range calls {
			if t := calls[i].Time; t != 0 {
				s.first, s.last = pipeline.Widen(s.first, s.last, t, t)
				s.final = t
				s.calls++
			}
		}
	})
	return s
}

// skipTo bisects a plain file that runs forwards for a place shortly before from, and moves on to it, or to any
// later line that comes before it.
func (f *file) skipTo(ctx context.Context, from time.Time) {
	t := call.InstantOf(from)
	low, high := int64(0), f.info.Size()
	if !f.content.seekable || high < 16*probeSize {
		return
	}
	if start := f.probe(ctx, 0, probeSize).last; start == 0 || start >= t {
		return
	}
	for high-low > 4*probeSize {
		middle := (low + high) / 2
		if last := f.probe(ctx, middle, probeSize).last; last != 0 && last < t {
			low = middle
		} else {
			high = middle
		}
	}
	if low == 0 || !f.risesUpTo(ctx, low, t) {
		return
	}
	if f.skip(f.skim(ctx, low, t)) != nil {
		f.rewind(nil)
	}
}

// skimSize is how much of a file is skimmed at a time.
const skimSize = 256 << 10

// skim returns the place and number of a line near an offset, or else before the first line that may be from t or later.
func (f *file) skim(ctx context.Context, end int64, t call.Instant) (offset, line int64) {
	skimmer, buffer := f.row.Parser.NewSkimmer(f.info.ModTime()), make([]byte, skimSize)
	for line = 1; ctx.Err() == nil; {
		n, _ := f.handle.ReadAt(buffer[:min(skimSize, end-offset)], offset) // an error comes again when the log is read
		lines := buffer[:bytes.LastIndexByte(buffer[:n], '\n')+1]
		if len(lines) == 0 || skimmer.Latest(lines) >= t {
			break
		}
		offset += int64(len(lines))
		line += int64(bytes.Count(lines, []byte{'\n'}))
	}
	return offset, line
}

// risesUpTo samples a file before an offset, and says whether its times rise and stay before t. They do not in several
// logs joined end to end, or in an export that is not sorted.
func (f *file) risesUpTo(ctx context.Context, offset int64, t call.Instant) bool {
	const samples = 32
	var latest call.Instant
	for i := range int64(samples) {
		s := f.probe(ctx, offset*i/samples, probeSize/2)
		if s.calls == 0 {
			continue
		}
		if s.last >= t.Add(pipeline.Disorder) || s.last.Add(pipeline.Disorder) < latest {
			return false
		}
		latest = max(latest, s.first)
	}
	return true
}
