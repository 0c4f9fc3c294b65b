package names

import (
	"strconv"
	"strings"
	"testing"
)

var testHash = hash{seed: 0x9e3779b97f4a7c15}

func TestEveryByteAndEveryBorderChangesTheHash(t *testing.T) {
	seen := map[uint64]string{}
	note := func(first, second string) {
		sum, list := testHash.with(first).with(second).sum, first+"|"+second
		if other, ok := seen[sum]; ok && other != list {
			t.Fatalf("%q and %q have one hash", list, other)
		}
		seen[sum] = list
	}
	for n := range 50 {
		text := strings.Repeat("a", n)
		for at := range n {
			note(text[:at]+"b"+text[at+1:], "")
			note(text[:at], text[at:])
		}
		note(text, "")
	}
}

func TestATableGrowsForValuesThatComeBack(t *testing.T) {
	for _, c := range []struct {
		name         string
		values, kept int
	}{{"a fleet", 3 * fewValues, 3 * fewValues}, {"rotating tokens", 1 << 30, fewValues}} {
		table := newTable[int]()
		for i := range 60 * fewValues {
			value := int(fold(uint64(i+1), testHash.seed) % uint64(c.values))
			h := testHash.with(strconv.Itoa(value))
			if found := table.find(h); found == nil {
				table.add(h, value)
			} else if *found != value {
				t.Fatalf("%s: %d is found for %d", c.name, *found, value)
			}
		}
		if held := int(table.used); held > c.kept || c.values == c.kept && held < c.kept*9/10 {
			t.Errorf("%s: %d values are held", c.name, held)
		}
	}
}
