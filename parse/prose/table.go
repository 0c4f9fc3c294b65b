package prose

import (
	"net/http"
	"strings"
	"time"

	"ratetop/parse/amount"
)

// An entry is a phrase of the vocabulary, or the first words of one.
type entry struct {
	hash     uint64
	marks    mark
	value    float32 // a reason's status, or the seconds of a unit or a period
	isPhrase bool
	isPrefix bool // a longer phrase starts with these words
}

// table holds the entries by hash. It stays under half full, so most lookups take one probe.
var table [1 << 12]entry

func slotOf(hash uint64) *entry {
	for i := hash * 0x9e3779b97f4a7c15 >> 52; ; i++ {
		if e := &table[i%uint64(len(table))]; e.hash == hash || e.hash == 0 {
			return e
		}
	}
}

const hashSeed, hashPrime = 14695981039346656037, 1099511628211

// extend adds a word's letters to a hash, whatever their case.
func extend(hash uint64, word string) uint64 {
	for i := range len(word) {
		hash = (hash ^ uint64(word[i]|0x20)) * hashPrime
	}
	return hash
}

func init() {
	for _, v := range vocabulary {
		learn(v.phrases, v.marks, 0)
	}
	for _, u := range amount.Units {
		if u.Length >= time.Millisecond { // "us" is a word
			learn(u.Names, timeUnit, u.Length.Seconds())
		}
	}
	for seconds, phrases := range periods {
		learn(phrases, period, seconds)
	}
	learn("ok", reason, http.StatusOK)
	for status := 400; status < 600; status++ {
		learn(http.StatusText(status), reason, float64(status))
	}
}

func learn(phrases string, marks mark, value float64) {
	for phrase := range strings.SplitSeq(phrases, ",") {
		var e *entry
		hash := uint64(hashSeed)
		for start, end := nextWord(phrase, 0); start < end; start, end = nextWord(phrase, end) {
			if e != nil {
				e.isPrefix = true
			}
			hash = extend(hash, phrase[start:end])
			e = slotOf(hash)
			e.hash = hash
		}
		if e != nil {
			e.isPhrase = true
			e.marks |= marks
			e.value = max(e.value, float32(value))
		}
	}
}
