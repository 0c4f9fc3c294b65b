package names

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestEveryByteAndEveryBorderChangesTheHash(t *testing.T) {
	seen := map[hash]string{}
	note := func(first, second string) {
		sum, list := hash(0).with(first).with(second), first+"|"+second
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
		rng := rand.New(rand.NewPCG(1, 2))
		for range 60 * fewValues {
			value := rng.IntN(c.values)
			h := hash(0).with(strconv.Itoa(value))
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
