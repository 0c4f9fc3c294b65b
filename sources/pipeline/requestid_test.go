package pipeline

import (
	"math/rand/v2"
	"testing"
	"time"

	"ratetop/model/call"
)

func TestTheLatestRequestIDsAreAllFoundAgain(t *testing.T) {
	var ids requestIDs
	c := call.NewCall(time.Unix(1_790_000_000, 0), call.Caller{Key: "k"}, "GET /orders", 200)
	found := func(source string, seed uint64) (n int) {
		rng := rand.New(rand.NewPCG(seed, 0))
		for range maxRequestIDs {
			c.Source, c.ID = source, rng.Uint64()
			if ids.loggedElsewhere(&c) {
				n++
			}
		}
		return n
	}
	for seed := range uint64(3) { // the later ids take the places of the earlier ones
		if fresh, again := found("a.log", seed), found("b.log", seed); fresh != 0 || again != maxRequestIDs {
			t.Errorf("round %d: found %d new ids and %d repeated ones, want 0 and %d", seed, fresh, again, maxRequestIDs)
		}
	}
}
