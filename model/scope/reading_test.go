package scope

import (
	"testing"
	"time"

	"ratetop/model/call"
)

const ms = time.Millisecond

func at(d time.Duration) call.Instant { return call.Instant(1_800_000_000e9).Add(d) }

// window is a reading of a limit of 5,000 that resets after an hour.
func window(t time.Duration, used float64) reading {
	return reading{used: used, capacity: 5000, start: at(t), end: at(t), resetAt: at(time.Hour)}
}

// bucket is a reading of a bucket of 40 that drains 2 a second.
func bucket(t time.Duration, used float64) reading {
	return reading{used: used, capacity: 40, drain: 2, start: at(t), end: at(t)}
}

func (r reading) lasting(d time.Duration) reading {
	r.end = r.start.Add(d)
	return r
}

func (r reading) resetting(t time.Duration) reading {
	r.resetAt = at(t)
	return r
}

func (r reading) blurred() reading {
	r.blur = time.Second
	return r
}

func (r reading) ofRefusal() reading {
	r.refused = true
	return r
}

func TestWhetherAReadingCanFollowAnother(t *testing.T) {
	const s = time.Second
	slow := window(0, 100).lasting(2 * s)
	for name, c := range map[string]struct {
		earlier, later reading
		want           fit
	}{
		"one higher":                       {window(0, 100), window(s, 101), next},
		"two higher":                       {window(0, 100), window(s, 102), higher},
		"as high":                          {window(0, 100), window(s, 100), impossible},
		"as high, starting as it ends":     {slow, window(2*s, 100), impossible},
		"as high, in a blurred second":     {window(0, 100), window(999*ms, 100).blurred(), near},
		"4 calls in flight":                {slow, window(s, 105), near},
		"5 calls in flight":                {slow, window(s, 106), higher},
		"overtaken by 4":                   {slow, window(s, 97), near},
		"overtaken by 5":                   {slow, window(s, 96), higher},
		"a use of 3":                       {window(0, 3), window(s, 4), next},
		"a use of 2, which all begin with": {window(0, 2), window(s, 3), untold},
		"resets 2 s apart":                 {window(0, 100), window(s, 101).resetting(time.Hour + 2*s), next},
		"resets further apart":             {window(0, 100), window(s, 101).resetting(time.Hour + 2001*ms), impossible},
		"within 2 s of the reset":          {window(0, 100), window(time.Hour-2*s, 1).resetting(2 * time.Hour), untold},
		"before that":                      {window(0, 100), window(time.Hour-2001*ms, 1).resetting(2 * time.Hour), impossible},
		"another capacity":                 {bucket(0, 20), reading{used: 21, capacity: 80, start: at(0), end: at(0)}, untold},
		"drained in between":               {bucket(0, 20), bucket(2*s, 17), next},
		"within the rounding":              {bucket(0, 20), bucket(2250*ms, 17), next},
		"a whole call higher":              {bucket(0, 20), bucket(2*s, 18), higher},
		"a whole call lower":               {bucket(0, 20), bucket(2*s, 16), near},
		"lower than rounding explains":     {bucket(0, 20), bucket(1900*ms, 16), impossible},
		"drained during a slow call":       {bucket(0, 20), bucket(0, 18).lasting(s), near},
		"blur widens the rounding":         {bucket(0, 20), bucket(2*s, 19).blurred(), next},
		"a bucket that has emptied":        {bucket(0, 20), bucket(time.Minute, 1), untold},
		"a full bucket":                    {bucket(0, 40), bucket(0, 40), next},
	} {
		if got := c.later.after(&c.earlier); got != c.want {
			t.Errorf("%s: got fit %d, want %d", name, got, c.want)
		}
	}
}

func TestARiseIsOverWhatIsLeft(t *testing.T) {
	for want, pair := range map[float64][2]reading{
		100: {{}, window(0, 100)}, 5: {window(0, 100), window(ms, 105)}, 4: {bucket(0, 20), bucket(2*time.Second, 20)},
		7: {bucket(0, 20), bucket(time.Hour, 7)}, 1: {bucket(time.Second, 20), bucket(0, 21)},
	} {
		if got := pair[1].riseOver(&pair[0]); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestOneFullBucketAcceptsWhatItDrains(t *testing.T) {
	const s = time.Second
	first := bucket(0, 40)
	for name, c := range map[string]struct {
		accepted float64 // since the first reading
		next     reading
		want     fit
	}{
		"as many as drained":          {9, bucket(5*s, 40), next},
		"one more, by rounding":       {10, bucket(5*s, 39), next},
		"two more":                    {11, bucket(5*s, 40), impossible},
		"two more during a slow call": {11, bucket(5*s, 40).lasting(500 * ms), next},
		"a refusal adds none":         {11, bucket(5*s, 40).ofRefusal(), next},
		"4 fewer":                     {5, bucket(5*s, 40), next},
		"5 fewer":                     {4, bucket(5*s, 40), untold},
		"no longer full":              {9, bucket(5*s, 38), untold},
		"a window":                    {0, window(s, 5000), untold},
	} {
		var spell fullSpell
		if spell.add(&first) != next {
			t.Fatal("the first full reading does not fit")
		}
		spell.accepted = c.accepted
		if got := spell.add(&c.next); got != c.want {
			t.Errorf("%s: got fit %d, want %d", name, got, c.want)
		}
	}
}
