package scope

import (
	"fmt"
	"slices"
	"testing"

	"ratetop/model/call"
)

func TestWhenEachCallHasAKeyOfItsOwn(t *testing.T) {
	// Of so many keys with one accepted call, the first few differ in each way.
	type keys struct {
		kind                                   call.KeyKind
		all, objects, refused, served, repeats int
		read, unused                           int
	}
	for name, c := range map[string]struct {
		keys
		want bool
	}{
		"50 credentials":             {keys{kind: call.ByCredential, all: 50}, true},
		"49":                         {keys{kind: call.ByCredential, all: 49}, false},
		"49 and one that comes back": {keys{kind: call.ByCredential, all: 50, repeats: 1}, false},
		"nine calls in ten":          {keys{kind: call.ByCredential, all: 91, repeats: 9}, true},
		"fewer":                      {keys{kind: call.ByCredential, all: 90, repeats: 9}, false},
		"half from an access log":    {keys{kind: call.ByCredential, all: 100, served: 50}, true},
		"most":                       {keys{kind: call.ByCredential, all: 100, served: 51}, false},
		"90% show an unused limit":   {keys{kind: call.ByCredential, all: 100, read: 100, unused: 90}, false},
		"89%":                        {keys{kind: call.ByCredential, all: 100, read: 100, unused: 89}, true},
		"the only reading does":      {keys{kind: call.ByCredential, all: 100, read: 1, unused: 1}, false},
		"90% are objects":            {keys{kind: call.ByName, all: 100, objects: 90, served: 100}, true},
		"89% are":                    {keys{kind: call.ByName, all: 100, objects: 89}, false},
		"a credential is no object":  {keys{kind: call.ByCredential, all: 100, objects: 100, served: 100}, false},
		"a tenth are refused":        {keys{kind: call.ByName, all: 100, refused: 10}, true},
		"9%":                         {keys{kind: call.ByName, all: 100, refused: 9}, false},
	} {
		u := &usage{Keying: call.Keying{Kind: c.kind}}
		for i := range c.all {
			key, accepted := fmt.Sprint(i), call.Call{Class: call.OK}
			if i < c.objects {
				key += ".png"
			}
			if i < c.served {
				accepted.Traits = call.AccessLog
			}
			if i < c.read {
				accepted.Limits = []call.Reading{{Used: 2}}
			}
			if i < c.unused {
				accepted.Limits[0].Used = 1
			}
			k := u.follow(key, true)
			if i < c.refused {
				k.Count(&call.Call{Class: call.Throttled})
			}
			k.Count(&accepted)
			for n := 0; i == 0 && n < c.repeats; n++ {
				k.Count(&accepted)
			}
		}
		if got := u.perCall(); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAKeyIsRealFromTwentyAcceptedCalls(t *testing.T) {
	u := new(usage)
	for calls := 1; calls <= 20; calls++ {
		u.follow("k", true).Count(&call.Call{Class: call.OK})
		if u.busy != (calls == 20) {
			t.Errorf("after %d calls: %v", calls, u.busy)
		}
	}
}

func TestNoticesPastThreeAreCountedUnlessOneIsLeft(t *testing.T) {
	for _, c := range [][2][]string{
		{{"d", "c", "b", "a", "a"}, {"a", "b", "c", "d"}},
		{{"e", "d", "c", "b", "a"}, {"a", "b", "c", "2 more"}},
	} {
		if got := firstOf(c[0], "%d more"); !slices.Equal(got, c[1]) {
			t.Errorf("got %q, want %q", got, c[1])
		}
	}
}

func TestNoKeyIsAHostsOnlyOneOnceTheCensusIsFull(t *testing.T) {
	var c Census
	for job := range maxKeyings {
		c.usageOf(call.Keying{Host: "h", Job: fmt.Sprint(job), Kind: call.ByName}, "k")
	}
	before := len(c.onlyKeys(nil))
	c.usageOf(call.Keying{Host: "h", Kind: call.ByName}, "l")
	if after := len(c.onlyKeys(nil)); before != 1 || after != 0 {
		t.Errorf("%d hosts had an only key, and then %d", before, after)
	}
}
