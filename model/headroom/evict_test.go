package headroom

import (
	"testing"

	"ratetop/model/engine"
)

func TestAnEvictedKeyLeavesNoCells(t *testing.T) {
	r := Recorder{keys: [][]*series{{{cells: make([]cell, 2)}}, {{cells: make([]cell, 3)}}}, cells: 5}
	for _, number := range []int{1, 2} { // the second has had no call
		k := new(engine.Key)
		k.Number = number
		r.Forget(k)
	}
	if r.cells != 2 || r.keys[0] == nil || r.keys[1] != nil {
		t.Errorf("%d cells are left, in %v", r.cells, r.keys)
	}
}
