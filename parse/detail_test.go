package parse

import (
	"bytes"
	"testing"

	"ratetop/model/call"
)

func TestAPartOfADetailIsAsInTheWhole(t *testing.T) {
	idOf := func(c call.Call) string {
		if c.Detail == nil {
			return ""
		}
		return c.Detail.RequestID()
	}
	ids := 0
	for name, log := range samples(t) {
		log = log[:min(len(log), 8<<10)]
		with := func(part DetailPart) []call.Call {
			calls, _ := read(t, Options{Detail: true, Part: part}, bytes.NewReader(log), 1<<16)
			return calls
		}
		whole, onlyID := with(WholeLine), with(OnlyID)
		if events(t, with(URLAndID)) != events(t, whole) {
			t.Errorf("%s: the events differ without their lines", name)
		}
		for i, c := range whole {
			if got := idOf(onlyID[i]); got != idOf(c) {
				t.Errorf("%s:%d: request id %q, want %q", name, c.Line, got, idOf(c))
			}
			if idOf(c) != "" {
				ids++
			}
		}
	}
	if ids == 0 {
		t.Error("no sample has a request id")
	}
}
