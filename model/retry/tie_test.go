package retry_test

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
	"ratetop/model/retry"
)

const same, next, afterWait, guessed = retry.SameRequest, retry.NextAttempt, retry.AfterWait, retry.Guessed

func TestWhatTiesARepeatToAFailure(t *testing.T) {
	failed := refused(0, 0)
	untimed := func(at time.Duration) try { return try{at: at, took: call.Unknown} }
	overflow := to(poll)
	overflow.overflow = true
	cases[retry.Tie]{
		"the same read":                      {to(poll).tie(failed, ok(300)), same},
		"after any failure":                  {to(poll).tie(try{status: 500}, ok(300)), same},
		"not after a success":                {to(poll).tie(ok(0), ok(300)), none},
		"not another URL":                    {to(poll).tie(failed, try{at: 300, url: 1}), none},
		"not with no path":                   {to(poll).tie(try{status: 429, noPath: true}, try{at: 300, noPath: true}), none},
		"not in a row of many endpoints":     {overflow.tie(failed, ok(300)), none},
		"only once":                          {to(poll).tie(failed, ok(300), ok(600)), none},
		"within 2 minutes":                   {to(poll).tie(failed, ok(119_998)), same},
		"and no later":                       {to(poll).tie(failed, ok(120_001)), none},
		"counted from the wait's end":        {to(poll).tie(refused(0, 300_000), ok(419_998)), same},
		"a slow retry counts from its start": {to(poll).tie(failed, try{at: 179_000, took: 60_000}), same},
		"a start 2 ms early is rounding":     {to(poll).tie(failed, try{at: 8, took: 10}), same},
		"an earlier one was in flight":       {to(poll).tie(failed, try{at: 7, took: 10}), none},
		"whole seconds cannot tell":          {to(poll).tie(failed, try{took: 10, traits: call.CoarseTime}), same},
		"a first attempt":                    {to(poll).tie(failed, try{at: 300, attempt: 1}), none},
		"another model":                      {to(poll).tie(try{status: 429, model: "a"}, try{at: 300, model: "b"}), none},
		"the same model":                     {to(poll).tie(try{status: 429, model: "a"}, try{at: 300, model: "a"}), same},
		"a refusal that names no model":      {to(poll).tie(failed, try{at: 300, model: "b"}), same},
		"a repeat that names none":           {to(poll).tie(try{status: 429, model: "a"}, ok(300)), same},

		"no duration, within 50 ms":  {to(poll).tie(failed, untimed(47)), none},
		"no duration, after 50 ms":   {to(poll).tie(failed, untimed(48)), same},
		"no duration, an item":       {to(item).tie(failed, untimed(4)), same},
		"no duration, one body":      {to(poll).tie(try{status: 429, body: 7}, try{at: 4, took: call.Unknown, body: 7}), same},
		"no duration, whole seconds": {to(poll).tie(failed, try{took: call.Unknown, traits: call.CoarseTime}), same},
		"no duration, next attempt":  {to(poll).tie(failed, try{at: 4, took: call.Unknown, attempt: 2}), same},

		"a write to an item":             {to(item).tie(failed, ok(300)), same},
		"unless it names a model":        {to(item).tie(failed, try{at: 300, model: "a"}), none},
		"a write to a shared URL":        {to(prompts).tie(failed, ok(300)), none},
		"with one body":                  {to(prompts).tie(try{status: 429, body: 7}, try{at: 300, body: 7}), same},
		"with two":                       {to(prompts).tie(try{status: 429, body: 7}, try{at: 300, body: 8}), none},
		"with one idempotency key":       {to(prompts).tie(try{status: 429, idempotency: 7}, try{at: 300, idempotency: 7}), same},
		"and another URL":                {to(prompts).tie(try{status: 429, idempotency: 7}, try{at: 300, idempotency: 7, url: 1}), same},
		"and no path":                    {to(prompts).tie(try{status: 429, idempotency: 7, noPath: true}, try{at: 300, idempotency: 7, noPath: true}), same},
		"with two idempotency keys":      {to(prompts).tie(try{status: 429, idempotency: 7}, try{at: 300, idempotency: 8}), none},
		"with attempt 2 after none":      {to(prompts).tie(failed, try{at: 300, attempt: 2}), same},
		"with the next attempt":          {to(prompts).tie(try{status: 429, attempt: 2}, try{at: 300, attempt: 3}), same},
		"the next of several failures":   {to(prompts).tie(failed, failed, try{at: 300, attempt: 2}), next},
		"a skipped attempt, on time":     {to(prompts).tie(try{status: 429, wait: 2000, attempt: 1}, try{at: 2000, attempt: 3}), none},
		"an attempt after none, on time": {to(prompts).tie(refused(0, 2000), try{at: 2000, attempt: 3}), afterWait},
	}.check(t)
}

func TestAURLIsSharedOrNamesAnItemByHabit(t *testing.T) {
	retried := func(s *stream, url uint64) retry.Tie {
		return s.tie(try{at: 90_000, status: 429, url: url}, try{at: 90_300, url: url})
	}
	repeats := func(n int) *stream { return to(item).every(n, 5000, ok(0)) }
	cases[retry.Tie]{
		"an item that was sent again twice": {retried(repeats(2), 0), same},
		"three times":                       {retried(repeats(3), 0), none},
		"a habit outlasts 5 other requests": {retried(repeats(15).each(4, ok(80_000)), 9), none},
		"and not 6":                         {retried(repeats(15).each(5, ok(80_000)), 9), same},
		"repeats count from 0":              {retried(to(item).each(9, ok(0)).every(3, 5000, ok(0)), 0), none},
		"two writes at once are a habit":    {retried(to(item).send(ok(10), try{at: 11, took: 4}), 0), none},
		"unless rounding explains it":       {retried(to(item).send(ok(10), try{at: 11, took: 3}), 0), same},
		"or whole seconds":                  {retried(to(item).send(ok(10), try{at: 11, took: 900, traits: call.CoarseTime}), 0), same},
		"or they are to two items":          {retried(to(item).send(try{at: 10, url: 1}, try{at: 11, took: 4}), 0), same},
		"repeats of a failure are no habit": {retried(to(item).every(5, 5000, refused(0, 0)), 0), same},
		"a URL that has changed twice":      {retried(to(prompts).each(2, ok(0)), 9), none},
		"three times names an item":         {retried(to(prompts).each(3, ok(0)), 9), same},
	}.check(t)
}

func TestAWriteToASharedURLIsTiedByItsWait(t *testing.T) {
	alone := func(wait time.Duration, repeat try) retry.Tie { return to(prompts).tie(refused(0, wait), repeat) }
	// Another request of the job starts at a time during a wait of 2 s.
	among := func(other time.Duration, repeat try) retry.Tie {
		return to(prompts).tie(refused(0, 2000), ok(other), repeat)
	}
	looping := func(wait, gap time.Duration, traits call.Traits, last time.Duration) retry.Tie {
		return to(prompts).send(refused(0, wait)).every(int((wait-1)/gap), gap, try{at: gap, traits: traits}).tie(try{at: last, traits: traits})
	}
	paced := func(last time.Duration) retry.Tie {
		return to(prompts).send(ok(-1000), refused(0, 3000), ok(1000), ok(2000)).tie(ok(last))
	}
	// Each tie allows 2 ms for rounding.
	cases[retry.Tie]{
		"50 ms early":                          {alone(2000, ok(1948)), afterWait},
		"earlier":                              {alone(2000, ok(1947)), none},
		"a silent job, within the wait again":  {alone(2000, ok(3998)), afterWait},
		"later":                                {alone(2000, ok(3999)), none},
		"later, with no duration":              {alone(2000, try{at: 4498, took: call.Unknown}), afterWait},
		"silence for a second":                 {alone(1000, ok(1900)), afterWait},
		"a shorter silence shows nothing":      {alone(999, ok(1900)), none},
		"within half a second and a tenth":     {among(10, ok(2698)), guessed},
		"beyond that":                          {among(10, ok(2699)), none},
		"beyond that, with no duration":        {among(10, try{at: 3198, took: call.Unknown}), guessed},
		"a new idempotency key":                {among(10, try{at: 2000, idempotency: 7}), none},
		"quiet for 10 times the lateness":      {among(1097, ok(2098)), afterWait},
		"not so quiet":                         {among(1098, ok(2098)), guessed},
		"on time, and quiet for half a second": {among(1499, ok(2000)), afterWait},
		"on time, and not so quiet":            {among(1500, ok(2000)), guessed},
		"a retry does not end the quiet":       {to(prompts).tie(refused(0, 2000), refused(100, 2000), ok(700), ok(2000), ok(2100)), afterWait},
		"a loop ran through the wait":          {looping(2000, 400, 0, 2099), none},
		"the loop paused for half a second":    {looping(2000, 400, 0, 2100), guessed},
		"a loop through a short wait":          {looping(500, 400, 0, 500), guessed},
		"a loop through a longer one":          {looping(501, 400, 0, 501), none},
		"a blurred loop must be regular":       {looping(2000, 400, call.CoarseTime, 2099), guessed},
		"a call that overlaps is no loop's":    {to(prompts).tie(refused(0, 600), ok(400), try{at: 500, took: 103}, ok(600)), guessed},
		"unless by rounding":                   {to(prompts).tie(refused(0, 600), ok(400), try{at: 500, took: 102}, ok(600)), none},
		"a slow loop, within a tenth":          {paced(3102), none},
		"out of step":                          {paced(3103), afterWait},
	}.check(t)
}

func TestWhichOfSeveralFailuresACallRepeats(t *testing.T) {
	// The refusals are first attempts, so that neither repeats the other.
	of := func(endpoint string, wait1, wait2, start time.Duration) int64 {
		return to(endpoint).repeated(try{status: 429, wait: wait1, attempt: 1}, try{status: 429, wait: wait2, attempt: 1}, try{at: start, attempt: 2})
	}
	first := try{status: 429, attempt: 1}
	cases[int64]{
		"the oldest while both wait":         {of(prompts, 9000, 5000, 1000), 1},
		"one whose wait is over":             {of(poll, 9000, 1000, 1000), 2},
		"also if it is the older":            {of(prompts, 1000, 3100, 3000), 1},
		"the oldest of one request":          {of(poll, 1000, 2000, 2000), 1},
		"of others, the wait that ends last": {of(prompts, 1000, 2000, 2000), 2},
		"whichever came first":               {of(prompts, 2000, 1000, 2000), 1},
		"the oldest of equal waits":          {of(prompts, 1000, 1000, 2000), 1},
		"the idempotency key before the URL": {to(item).repeated(first, try{status: 429, attempt: 1, idempotency: 7, wait: 9000}, try{at: 300, idempotency: 7}), 2},
		"the rest stay after one is taken":   {to(item).repeated(first, first, try{status: 429, attempt: 1, idempotency: 7}, first, try{idempotency: 7}, ok(1), ok(2), ok(3)), 4},
		"256 of one request are kept":        {to(poll).every(256, 0, first).repeated(ok(300)), 1},
		"one more evicts the oldest":         {to(poll).every(257, 0, first).repeated(ok(300)), 2},
		"among many requests":                {to(poll).each(200, first).repeated(try{url: 9}, try{url: 150}), 150},
	}.check(t)
}

func TestAPollersNextCallIsNoRetry(t *testing.T) {
	after := func(polls int, tries ...try) retry.Tie {
		return to(poll).every(polls, 5000, ok(-5000*time.Duration(polls))).tie(tries...)
	}
	failed := refused(0, 0)
	cases[retry.Tie]{
		"at its pace":             {after(3, failed, ok(5000)), none},
		"two repeats are no pace": {after(2, failed, ok(5000)), same},
		"within half of it":       {after(3, failed, ok(2451)), none},
		"sooner":                  {after(3, failed, ok(2449)), same},
		"later":                   {after(3, failed, ok(7551)), same},
		"an attempt number":       {after(3, failed, try{at: 5000, attempt: 2}), same},
		"an idempotency key":      {after(3, try{status: 429, idempotency: 7}, try{at: 5000, idempotency: 7}), same},
		"another call came since": {after(9, failed, try{at: 9, url: 1}, ok(5000)), same},
	}.check(t)
	if s := to(poll).every(3, 5000, ok(-15_000)).send(failed, ok(5000)); !s.facts.WaitedOut || s.Pending() != 0 || s.counts[retry.Retried] != 0 {
		t.Errorf("the next poll does not take the refusal up: %+v, %v", s.facts, s.counts)
	}
}

func TestARequestThatMovesToAnotherKey(t *testing.T) {
	failed, spare := refused(0, 0), try{at: 100, key: "spare"}
	swap := func(s *stream, tries ...try) retry.Tie {
		if s.send(tries...); s.facts.Swapped != (s.facts.Of != nil) {
			t.Errorf("a retry on its own key: %+v", s.facts)
		}
		return s.facts.Tie
	}
	unnamed := to(poll)
	unnamed.unnamed = true
	cases[retry.Tie]{
		"within a second":           {swap(to(poll), failed, try{at: 1000, key: "spare"}), same},
		"later":                     {swap(to(poll), failed, try{at: 1001, key: "spare"}), none},
		"later, after another":      {swap(to(poll), failed, try{at: 900, status: 429, url: 1}, try{at: 1001, key: "spare"}), none},
		"1 ms early":                {swap(to(poll), failed, try{at: 9, took: 10, key: "spare"}), same},
		"in flight with it":         {swap(to(poll), failed, try{at: 8, took: 10, key: "spare"}), none},
		"another host":              {swap(to(poll), failed, try{at: 100, host: "other"}), none},
		"another request":           {swap(to(poll), failed, try{at: 100, key: "spare", url: 1}), none},
		"a first attempt":           {swap(to(poll), failed, try{at: 100, key: "spare", attempt: 1}), none},
		"whole seconds":             {swap(to(poll), failed, try{key: "spare", traits: call.CoarseTime}), none},
		"keys that are addresses":   {swap(unnamed, failed, spare), none},
		"not a refusal":             {swap(to(poll), try{status: 500}, spare), none},
		"one that was retried":      {swap(to(poll), failed, ok(50), spare), none},
		"the fourth latest refusal": {swap(to(poll).send(failed).each(3, failed), spare), same},
		"the fifth":                 {swap(to(poll).send(failed).each(4, failed), spare), none},
		"a shared URL":              {swap(to(prompts), failed, spare), guessed},
		"on the same key":           {swap(to(prompts), failed, ok(100)), none},
		"with the next attempt":     {swap(to(prompts), failed, try{at: 100, key: "spare", attempt: 2}), next},
		"with its idempotency key":  {swap(to(prompts), try{status: 429, idempotency: 7}, try{at: 100, key: "spare", idempotency: 7}), same},
	}.check(t)
	nextKey := func(tries ...try) bool { return to(poll).send(tries...).facts.NextKey }
	cases[bool]{
		"after a success": {nextKey(ok(0), spare), true},
		"on its own key":  {nextKey(ok(0), ok(100)), false},
		"after a failure": {nextKey(failed, spare), false},
		"another request": {nextKey(try{url: 1}, spare), false},
		"no path":         {nextKey(try{noPath: true, idempotency: 7}), false},
	}.check(t)
}

func TestAFailureCarriesOnFromItsEarlierTries(t *testing.T) {
	last := func(s *stream, tries ...try) string {
		f := s.send(tries...).facts
		return fmt.Sprintf("%d tries, %d alike, %d gaps from %v to %v, then %v", f.Of.Tries, f.Of.SameStatus, f.Of.OwnGaps, f.Of.FirstGap, f.Of.LongestGap, f.Gap)
	}
	failed := refused(0, 0)
	cases[string]{
		"its own gaps":      {last(to(poll), failed, refused(100, 0), refused(500, 0), refused(700, 0), ok(750)), "4 tries, 4 alike, 3 gaps from 100ms to 400ms, then 50ms"},
		"a wait ends them":  {last(to(poll), failed, refused(100, 9), refused(500, 0), ok(750)), "3 tries, 3 alike, 0 gaps from 0s to 0s, then 250ms"},
		"another status":    {last(to(poll), failed, try{at: 100, status: 500}, try{at: 100, took: 1}), "2 tries, 1 alike, 1 gaps from 100ms to 100ms, then 0s"},
		"by attempt alone":  {last(to(prompts), failed, failed, try{at: 9, status: 429, attempt: 2}, try{at: 10, attempt: 3}), "2 tries, 2 alike, 0 gaps from 0s to 0s, then 1ms"},
		"not by timing":     {last(to(prompts), refused(0, 2000), refused(2000, 2000), ok(4000)), "1 tries, 1 alike, 0 gaps from 0s to 0s, then 2s"},
		"not across a swap": {last(to(poll), failed, try{at: 9, status: 429, key: "b"}, try{at: 10, key: "b"}), "1 tries, 1 alike, 0 gaps from 0s to 0s, then 1ms"},
	}.check(t)
	if waiting := to(poll).each(3, failed).send(try{url: 1}).facts.Waiting; waiting != 3 {
		t.Errorf("%d of 3 failures were waiting", waiting)
	}
}

func TestAFailureThatIsUsedAgainKeepsNothingOfItsPast(t *testing.T) {
	retried := func() *stream { return to(poll).send(refused(0, 0), refused(100, 0), refused(200, 0), ok(300)) }
	if retried().send(try{at: 400, status: 500}, try{at: 500, key: "spare"}).facts.Swapped {
		t.Error("a server's error was taken for the refusal that it replaced")
	}
	of := retried().send(try{at: 400, status: 500, url: 1}, try{at: 500, url: 1}).facts.Of
	if of.Number != 5 || of.Tries != 1 || of.OwnGaps != 0 || of.LongestGap != 0 {
		t.Errorf("a first try is %+v", of)
	}
}
