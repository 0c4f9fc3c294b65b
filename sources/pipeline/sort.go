package pipeline

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"ratetop/model/call"
	"ratetop/parse"
)

const (
	// A call is in order if it is at most maxLag behind an earlier line, as a writer's buffer can leave it, and at most
	// twice maxLagCalls. The engine's reorder buffer deals with that much.
	maxLag, maxLagCalls = 10 * time.Second, 2048
	// maxPieces is how many stretches in time order are kept apart, so that one can be found to copy another. The rest of
	// a log that has more is sorted runSize calls at a time.
	maxPieces, runSize = 256, 1 << 15
	// Each piece has one pack open in the merge, so packs are smaller when there are many logs.
	minPackSize, maxPackSize = 64, 1024
	// spoolInMemory is how many bytes of packs are kept before a temporary file takes the rest.
	spoolInMemory = 16 << 20
)

// An orderCheck finds where a log's time steps back.
type orderCheck struct {
	latest           call.Instant
	floor, nextFloor call.Instant // what latest was, two and one times maxLagCalls ago
	count            int
}

// inOrder counts the calls before the first that is out of order.
func (o *orderCheck) inOrder(calls []call.Call) int {
	for i := range calls {
		t := calls[i].Time
		if t < o.latest && t != 0 && (t < o.floor || o.latest.Sub(t) > maxLag) {
			return i
		}
		o.latest = max(o.latest, t)
		o.count++
		if o.count%maxLagCalls == 0 {
			o.floor, o.nextFloor = o.nextFloor, o.latest
		}
	}
	return len(calls)
}

// sort reads a log to its end, and returns a cursor for each piece of it that is in time order.
func (m *merge) sort(l *Log, store *spool, logs int) (cursors []*cursor) {
	s := sorter{spool: store, packSize: max(minPackSize, min(maxPackSize, 16*maxPackSize/logs))}
	next := m.read(l, 1)
	for more := true; more; {
		var calls []call.Call
		calls, more = next()
		s.add(calls)
	}
	s.endPiece()
	if len(s.pieces) > 1 {
		m.pipeline.disordered.Store(true)
	}
	for _, packs := range s.pieces {
		var calls []call.Call
		cursors = append(cursors, &cursor{log: l, next: func() ([]call.Call, bool) {
			m.pause()
			pack, err := store.get(packs[0])
			if err != nil {
				m.stop(fmt.Errorf("cannot read back the sorted calls of %s: %w", l.row.Name, err))
				return nil, false
			}
			calls = pack.Unpack(calls)
			packs[0].Pack = nil
			packs = packs[1:]
			return calls, len(packs) > 0
		}})
	}
	return cursors
}

// A sorter cuts a log's calls into pieces that are each in time order.
type sorter struct {
	spool    *spool
	packSize int
	order    orderCheck
	pieces   [][]spooled
	packs    []spooled   // the present piece's packs
	pending  []call.Call // the present piece's calls that are not packed yet
}

func (s *sorter) add(calls []call.Call) {
	for len(s.pieces) < maxPieces {
		n := s.order.inOrder(calls)
		s.pending = append(s.pending, calls[:n]...)
		if n == len(calls) {
			s.pack(len(s.pending) / s.packSize * s.packSize)
			return
		}
		s.endPiece()
		calls = calls[n:]
	}
	s.pending = append(s.pending, calls...)
	if len(s.pending) >= runSize {
		s.endPiece()
	}
}

func (s *sorter) endPiece() {
	if len(s.pieces) >= maxPieces {
		slices.SortStableFunc(s.pending, func(a, b call.Call) int { return cmp.Compare(a.Time, b.Time) })
	}
	s.pack(len(s.pending))
	if len(s.packs) > 0 {
		s.pieces = append(s.pieces, s.packs)
	}
	s.packs, s.order = nil, orderCheck{}
}

// pack moves the first n pending calls to the spool.
func (s *sorter) pack(n int) {
	for calls := range slices.Chunk(s.pending[:n], s.packSize) {
		s.packs = append(s.packs, s.spool.put(parse.NewPack(calls)))
	}
	s.pending = slices.Delete(s.pending, 0, n)
}

// A spool keeps packs: the first in memory, and the rest in a temporary file. With no room for one, all stay in memory.
type spool struct {
	inMemory int
	file     *os.File
	size     int64 // the bytes in the file
	failed   bool
}

// A spooled pack has its Data in the spool's file, unless length is zero.
type spooled struct {
	*parse.Pack
	offset int64
	length int
}

func (s *spool) put(p *parse.Pack) spooled {
	if s.inMemory < spoolInMemory || s.failed || s.write(p.Data) != nil {
		s.inMemory += len(p.Data)
		return spooled{Pack: p}
	}
	stored := spooled{p, s.size, len(p.Data)}
	s.size += int64(len(p.Data))
	p.Data = nil
	return stored
}

func (s *spool) write(data []byte) (err error) {
	defer func() { s.failed = err != nil }()
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "ratetop-*"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that a killed process leaves nothing; on Windows, close removes it
	}
	_, err = s.file.Write(data)
	return err
}

func (s *spool) get(p spooled) (*parse.Pack, error) {
	if p.length == 0 {
		return p.Pack, nil
	}
	p.Data = make([]byte, p.length)
	_, err := s.file.ReadAt(p.Data, p.offset)
	return p.Pack, err
}

func (s *spool) close() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name()) // nothing in it is needed any more
	}
}
