package config

import (
	"strings"
	"testing"

	"ratetop/model/call"
)

func TestALimitTakesARateABurstAndAScopeAsTheFlagDoes(t *testing.T) {
	const head = "[[limit]]\nname = 'z'\n"
	f, err := Parse("f", []byte(head+"rate = '4r/s'\nburst = 6\nscope = 'shared'"))
	if err != nil {
		t.Fatal(err)
	}
	flag, _ := call.ParseOverride("z=4r/s,burst=6,shared")
	if got, want := f.Overrides()[0].Apply(call.Limit{}), flag.Apply(call.Limit{}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for _, bad := range []string{"rate = '4'", "burst = 2", "scope = 'world'", "rate = '4r/s'\ncapacity = 3"} {
		if _, err := Parse("f", []byte(head+bad)); err == nil || !strings.HasPrefix(err.Error(), "f:3:") {
			t.Errorf("%s: %v", bad, err)
		}
	}
}
