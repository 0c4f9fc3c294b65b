package parse

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

func TestPostponedCallsComeOutTheSame(t *testing.T) {
	const line = `{"time":"2026-12-25T10:00:00.%03dZ","key":"mall%d","url":"https://api.example.com/orders","status":200%s}` + "\n"
	var fleet, damaged bytes.Buffer
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 20_000 {
		fmt.Fprintf(&fleet, line, i%1000, rng.IntN(20_000)*(i%2)+i*(1-i%2), "")
	}
	for i, next := range []string{"", "{\"broken\n", "junk\x00\x01\n", strings.Repeat("x", maxLine+1) + "\n", "HTTP/1.1 429 Too Many Requests\n"} {
		fmt.Fprintf(&damaged, line+line+"%s", 2*i, 1, `,"tokens":-5`, 2*i+1, 2, `,"duration":3`, next)
	}
	postponing := newWorker(t, Options{})
	readWith(postponing, &fleet, 1<<20)

	logs := samples(t)
	logs["calls between problems"] = damaged.Bytes()
	for name, log := range logs {
		if !postponing.names.Large() {
			t.Fatal("the worker has too few callers to postpone any call")
		}
		want, wantSource := read(t, Options{}, bytes.NewReader(log), 4<<20)
		got, source := readWith(postponing, bytes.NewReader(log), 4<<20)
		if !reflect.DeepEqual(source, wantSource) {
			t.Errorf("%s: %+v, want %+v", name, source, wantSource)
		}
		if a, b := events(t, got), events(t, want); a != b {
			t.Errorf("%s:\n got %s\nwant %s", name, a, b)
		}
	}
}
