package remote

import (
	"bytes"
	"errors"
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"
)

// An entry is one line of a reply from VictoriaLogs.
type entry struct {
	at    time.Time
	line  []byte
	hash  uint64 // of its fields, in any order
	count int64  // in a reply of counts
}

const countField = "ratetop_lines"

// readEntries puts a reply in time order. The store does not keep the order of lines with one time, so their text
// decides it.
func readEntries(body []byte, seed maphash.Seed) ([]entry, error) {
	var entries []entry
	var parser fastjson.Parser
	for line := range bytes.Lines(body) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 {
			continue
		}
		value, err := parser.ParseBytes(line)
		if err != nil || value.Type() != fastjson.TypeObject {
			return nil, errors.New("the reply is cut short, or is not from VictoriaLogs")
		}
		e := entry{line: line}
		e.at, err = time.Parse(time.RFC3339Nano, string(value.GetStringBytes("_time")))
		if err != nil {
			return nil, errors.New("a line has no _time; the query must keep that field")
		}
		value.GetObject().Visit(func(name []byte, v *fastjson.Value) {
			text := v.GetStringBytes()
			e.hash += maphash.Comparable(seed, [2]uint64{maphash.Bytes(seed, name), maphash.Bytes(seed, text)})
			if string(name) == countField {
				e.count, _ = strconv.ParseInt(string(text), 10, 64)
			}
		})
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if c := a.at.Compare(b.at); c != 0 {
			return c
		}
		return bytes.Compare(a.line, b.line)
	})
	return entries, nil
}

var quotesQuery = regexp.MustCompile(`(?s)context: .*|\[[^\]]*\]`)

// withoutQuery cuts the copies of the query out of an error, since a query may search for a credential.
func withoutQuery(message, query string) string {
	return quotesQuery.ReplaceAllString(strings.ReplaceAll(message, "["+query+"]", "…"), "…")
}
