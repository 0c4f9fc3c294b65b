//go:build unix

package main

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// A shape is a kind of JSON log that an incident leaves.
type shape struct {
	name        string
	linesPerKey int
	perSecond   float64 // the calls of each key

	atRandom bool // two calls in 100 are refused whatever the rate, so no limit fits
	mixed    bool // four services order their fields differently and add their own, and half of the lines are no calls
	bursts   bool // a tenth of the keys are throttled in bursts, and the replies have limit headers
	bearer   bool // a key is known only by its bearer token
}

var shapes = []shape{
	{name: "random", linesPerKey: 5000, perSecond: 1.1, atRandom: true},
	{name: "mixed", linesPerKey: 5000, perSecond: 1.1, mixed: true},
	{name: "storm", linesPerKey: 5000, perSecond: 10}, // four calls in five are refused
	{name: "throttled", linesPerKey: 100, perSecond: 0.002, bursts: true},
	{name: "credentials", linesPerKey: 100, perSecond: 0.002, bursts: true, bearer: true},
}

// Each key has a leaky bucket of this size, which drains so many calls a second.
const bucketSize, bucketDrain = 40, 2

// minKeys leaves a tenth of the keys to be throttled in the shortest log.
const minKeys = 10

var words = strings.Fields("invoice parcel refund basket voucher review ledger export upload session tenant region")

// A traffic makes the lines of one shape. A refused request is sent again in its key's next call.
type traffic struct {
	shape
	rng  *rand.Rand
	keys []shopKey
	now  float64 // seconds from the start

	bursting, burstLeft int // a key, and the calls that it has still to make
}

type shopKey struct {
	level, levelAt float64
	item           int
	refused        bool
}

func newTraffic(s shape, lines int) *traffic {
	return &traffic{shape: s, rng: rand.New(rand.NewPCG(1, 1)), keys: make([]shopKey, max(lines/s.linesPerKey, minKeys))}
}

// nextKey moves the clock on to the next call, and returns its key.
func (t *traffic) nextKey() int {
	const burstPerSecond, shortestBurst, longestBurst = 50, 60, 100
	if t.burstLeft > 0 {
		t.burstLeft--
		t.now += t.rng.ExpFloat64() / burstPerSecond
		return t.bursting
	}
	t.now += t.rng.ExpFloat64() / (t.perSecond * float64(len(t.keys)))
	if !t.bursts || t.rng.IntN(20) > 0 {
		return t.rng.IntN(len(t.keys))
	}
	t.bursting = t.rng.IntN(len(t.keys) / 10)
	if t.rng.IntN(10) < 3 {
		t.burstLeft = shortestBurst + t.rng.IntN(longestBurst-shortestBurst)
	}
	return t.bursting
}

// send makes a call on a key, and returns its status.
func (t *traffic) send(k *shopKey) int {
	if !k.refused {
		k.item = t.rng.IntN(1_000_000)
	}
	k.level = max(k.level-bucketDrain*(t.now-k.levelAt), 0)
	k.levelAt = t.now
	k.refused = k.level > bucketSize-1
	if t.atRandom {
		k.refused = t.rng.IntN(100) < 2
	}
	if k.refused {
		return 429
	}
	k.level++
	return 200
}

func (t *traffic) line(number int) string {
	key := t.nextKey()
	k := &t.keys[key]
	status := t.send(k)
	at := logStart.Add(time.Duration(t.now * 1e9)).UTC()
	who := fmt.Sprintf(`"key":"shop-%d"`, key)
	if t.bearer {
		who = fmt.Sprintf(`"authorization":"Bearer %.20x"`, sha256.Sum256([]byte(who)))
	}
	fields := []string{
		at.Format(`"time":"2006-01-02T15:04:05.000Z"`), `"level":"info"`, fmt.Sprintf(`"job":"sync-%d"`, key%4), who, `"method":"GET"`,
		fmt.Sprintf(`"url":"https://api.shop.example/v1/%ss/%d"`, words[key%7], k.item),
		fmt.Sprint(`"status":`, status), fmt.Sprint(`"duration_ms":`, 10+t.rng.IntN(190)),
	}
	if t.bursts {
		fields = append(fields, fmt.Sprintf(`"headers":{"x-ratelimit-limit":"%d","x-ratelimit-remaining":"%d"}`, bucketSize, int(bucketSize-k.level)))
	}
	if t.mixed {
		if number%2 == 1 {
			fields = []string{fields[0], `"level":"debug"`, fmt.Sprintf(`"msg":%q`, strings.Join(t.someWords(5), " "))}
		}
		fields = t.asService(key%4, fields)
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// asService orders a line's fields as one of four services does, and adds up to three of that service's own.
func (t *traffic) asService(service int, fields []string) []string {
	var own []string
	for _, word := range t.someWords(t.rng.IntN(4)) {
		values := []string{fmt.Sprint(t.rng.IntN(1000)), `"` + word + `"`, fmt.Sprintf(`{"id":%d,"ok":true}`, t.rng.IntN(1_000_000))}
		own = append(own, fmt.Sprintf("%q:%s", word, values[t.rng.IntN(len(values))]))
	}
	switch service {
	case 0:
		return append(fields, own...)
	case 1:
		return append(own, fields...)
	case 2:
		slices.Reverse(fields)
		return append(fields, own...)
	}
	return fields
}

func (t *traffic) someWords(n int) (some []string) {
	for _, i := range t.rng.Perm(len(words))[:n] {
		some = append(some, words[i])
	}
	return some
}
