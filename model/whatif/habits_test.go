package whatif

import (
	"slices"
	"testing"
	"time"
)

const ms, sec = time.Millisecond, time.Second

const noWait = -1

func times[T any](n int, value T) []T { return slices.Repeat([]T{value}, n) }

func TestAJobIsImpatientIfMostPausesFallShort(t *testing.T) {
	short, served := reaction{try: 1, wait: sec, pause: 899 * ms}, reaction{try: 1, wait: sec, pause: 900 * ms}
	for name, c := range map[string]struct {
		reactions []reaction
		blur      time.Duration
		want      bool
	}{
		"over 100 ms short":  {[]reaction{short}, 0, true},
		"100 ms short":       {[]reaction{served}, 0, false},
		"within the blur":    {[]reaction{short}, ms, false},
		"half of them":       {[]reaction{short, served}, 0, false},
		"three of five":      {append(times(3, short), served, served), 0, true},
		"those with no wait": {append(times(3, reaction{try: 1, wait: noWait}), short), 0, true},
	} {
		if got := newHabits(c.reactions, 5, c.blur).impatient; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestPausesThatFollowTheirWaitDoNotDependOnTheTry(t *testing.T) {
	pause := func(d time.Duration) reaction { return reaction{try: 2, wait: 4 * sec, pause: d} }
	for name, c := range map[string]struct {
		reactions []reaction
		pooled    bool
	}{
		"75% and 500 ms longer": {times(1, pause(7500*ms)), true},
		"longer still":          {times(1, pause(7501*ms)), false},
		"one in ten is early":   {append(times(9, pause(4*sec)), pause(0)), true},
		"one in nine":           {append(times(8, pause(4*sec)), pause(0)), false},
		"no wait":               {times(1, reaction{try: 2, wait: noWait}), false},
	} {
		if b := newHabits(c.reactions, 5, 0).bucket; (len(b[1]) == 0) != c.pooled {
			t.Errorf("%s: %d first tries and %d second", name, len(b[0]), len(b[1]))
		}
	}
}

func TestAWaitLastsUntilThereIsRoom(t *testing.T) {
	// Room in 10 s rounds up to a wait of 11 s, which may be off by a second and a fifth of the 10 s.
	wait := func(d time.Duration) reaction { return reaction{try: 1, wait: d, pause: d, room: 10 * sec} }
	for name, c := range map[string]struct {
		reactions []reaction
		want      bool
	}{
		"3 s more": {times(1, wait(14*sec)), true}, "over 3 s more": {times(1, wait(14001*ms)), false},
		"3 s less": {times(1, wait(8*sec)), true}, "over 3 s less": {times(1, wait(7999*ms)), false},
		"half of them":   {[]reaction{wait(11 * sec), wait(sec)}, true},
		"two of five":    {append(times(2, wait(11*sec)), times(3, wait(sec))...), false},
		"room not known": {times(1, reaction{try: 1, wait: time.Minute}), true},
	} {
		if got := newHabits(c.reactions, 5, 0).waitIsRoom; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestAWaitIsInferredFromRetriesAsTheWindowReopens(t *testing.T) {
	retry := func(room, pause time.Duration) reaction {
		return reaction{wait: noWait, room: room, pause: pause, byQuota: true}
	}
	onTime, early := retry(8*sec, 8200*ms), retry(8*sec, sec)
	for name, c := range map[string]struct {
		reactions []reaction
		want      time.Duration // the first one's
	}{
		"twice":               {times(2, onTime), 8 * sec},
		"once":                {times(1, onTime), noWait},
		"four of five":        {append(times(4, onTime), early), 8 * sec},
		"three of four":       {append(times(3, onTime), early), noWait},
		"room after over 2 s": {times(2, retry(2001*ms, 2*sec)), 2 * sec},
		"room after 2 s":      {times(2, retry(2*sec, 2*sec)), noWait},
		"under 500 ms early":  {times(2, retry(8*sec, 7501*ms)), 7 * sec},
		"500 ms early":        {times(2, retry(8*sec, 7500*ms)), noWait},
		"under 3.5 s late":    {times(2, retry(8*sec, 11499*ms)), 11 * sec},
		"3.5 s late":          {times(2, retry(8*sec, 11500*ms)), noWait},
		"100 ms short of 8 s": {times(2, retry(8*sec, 7900*ms)), 8 * sec},
		"shorter":             {times(2, retry(8*sec, 7899*ms)), 7 * sec},
		"at least a second":   {[]reaction{retry(0, 0), onTime, onTime}, sec},
		"not for a bucket":    {[]reaction{{wait: noWait}, onTime, onTime}, noWait},
	} {
		inferWaits(c.reactions, 0)
		if got := c.reactions[0]; got.wait != c.want || got.pause < got.wait {
			t.Errorf("%s: a wait of %v and a pause of %v", name, got.wait, got.pause)
		}
	}
}

func TestHowManyTriesAJobGivesARequest(t *testing.T) {
	gaveUp := func(tries int) *chain { return &chain{tries: tries, last: &attempt{refused: true, wait: 5 * sec}} }
	accepted := func(tries int) *chain { return &chain{tries: tries, last: new(attempt)} }
	guessed := accepted(9)
	guessed.guessed = true
	for name, c := range map[string]struct {
		chains []*chain
		logEnd time.Duration
		want   int
	}{
		"where it gave up":         {[]*chain{gaveUp(3), accepted(3)}, 10001 * ms, 3},
		"cut off by the log's end": {[]*chain{gaveUp(2)}, 10 * sec, 12},
		"never gave up":            {[]*chain{accepted(5)}, time.Hour, 20},
		"once went on for longer":  {[]*chain{gaveUp(3), accepted(4)}, time.Hour, 16},
		"longer only by a guess":   {[]*chain{gaveUp(3), guessed}, time.Hour, 3},
		"mostly does not retry":    {[]*chain{gaveUp(1), gaveUp(1), accepted(2), accepted(1)}, time.Hour, 1},
		"retries as often as not":  {[]*chain{gaveUp(1), accepted(2)}, time.Hour, 12},
	} {
		if got := triesOf(c.chains, c.logEnd); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestAPauseFollowsTheWaitThatAPlayGives(t *testing.T) {
	for name, c := range map[string]struct{ wait, pause, room, wantWait, wantPause time.Duration }{
		"in proportion":             {4 * sec, 6 * sec, 9500 * ms, 10 * sec, 15 * sec},
		"half of the wait":          {4 * sec, 2 * sec, 9500 * ms, 10 * sec, 5 * sec},
		"a job that ignores it":     {4 * sec, 1999 * ms, 9500 * ms, 10 * sec, 1999 * ms},
		"the same but for rounding": {4 * sec, 4 * sec, 4003 * ms, 4 * sec, 4 * sec},
		"just more":                 {4 * sec, 4 * sec, 4004 * ms, 5 * sec, 5 * sec},
		"just less":                 {4 * sec, 4 * sec, 2996 * ms, 3 * sec, 3 * sec},
		"an exact wait and jitter":  {4200 * ms, 4500 * ms, 9500 * ms, 9500 * ms, 9800 * ms},
		"an exact wait ignored":     {4200 * ms, 2099 * ms, 9500 * ms, 10 * sec, 2099 * ms},
	} {
		if got := (reaction{wait: c.wait, pause: c.pause}).toldToWait(c.room); got.wait != c.wantWait || got.pause != c.wantPause {
			t.Errorf("%s: a wait of %v and a pause of %v", name, got.wait, got.pause)
		}
	}
}

func TestAJobPausesAsItDidAfterThatTry(t *testing.T) {
	h := newHabits([]reaction{
		{at: 2, try: 1, wait: noWait, pause: 2 * sec}, {at: 1, try: 1, wait: noWait, pause: sec}, {try: 3, wait: noWait, pause: 3 * sec},
		{try: 11, wait: noWait, pause: 11 * sec}, {try: 40, wait: noWait, pause: 12 * sec}, {try: 1, wait: 9 * sec, pause: 9 * sec, byQuota: true},
	}, 50, 0)
	who := reactor{&h, 0.5, map[*reaction]int{}}
	var pauses []time.Duration
	for _, try := range []int{1, 1, 2, 3, 10, 11, 12, 99} {
		pauses = append(pauses, who.react(answer{}, try).pause/sec)
	}
	pauses = append(pauses, who.react(answer{byQuota: true, room: 19500 * ms}, 1).pause/sec)
	who.habits = new(habits) // with no hint it waits for room, and at least a second
	pauses = append(pauses, who.react(answer{room: ms}, 1).pause/sec, who.react(answer{room: 7 * sec}, 1).pause/sec)
	if want := []time.Duration{2, 1, 2, 3, 3, 11, 12, 12, 20, 1, 7}; !slices.Equal(pauses, want) {
		t.Errorf("got %d s, want %d", pauses, want)
	}
}
