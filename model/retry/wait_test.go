package retry_test

import (
	"fmt"
	"testing"
	"time"

	"ratetop/model/call"
)

func TestAWaitEndsAsEarlyAsRoundingAllows(t *testing.T) {
	for traits, ends := range map[call.Traits]time.Duration{0: 4950, call.CoarseTime: 3950, call.CoarseWait: 3950, call.CoarseTime | call.CoarseWait: 2950} {
		refusal := try{status: 429, wait: 5000, traits: traits}
		if f := to(poll).send(refusal, ok(ends-1)).facts; !f.InWait || f.WaitedOut {
			t.Errorf("traits %b, before %d ms: %+v", traits, ends, f)
		}
		if f := to(poll).send(refusal, ok(ends)).facts; f.InWait || !f.WaitedOut {
			t.Errorf("traits %b, at %d ms: %+v", traits, ends, f)
		}
	}
	cases[bool]{
		"no refusal is waited out": {to(poll).send(try{status: 503}, ok(9)).facts.WaitedOut, false},
		"nor is one by a guess":    {to(prompts).send(refused(0, 2000), ok(1500), ok(2000)).facts.WaitedOut, false},
	}.check(t)
}

func TestWhichWaitACallStartsIn(t *testing.T) {
	wait := func(s *stream, tries ...try) string {
		if f := s.send(tries...).facts; f.InWait {
			return fmt.Sprint(f.Wait.Length, " from ", f.Wait.From.Sub(epoch))
		}
		return ""
	}
	models := func(n int) *stream {
		s := to(prompts).send(try{status: 429, wait: 9000, model: "long"}, try{status: 429, wait: 2000, model: "short"})
		for i := range n - 2 {
			s.send(try{status: 429, wait: 5000, model: fmt.Sprint(i)})
		}
		return s
	}
	cases[string]{
		"any failure's":            {wait(to(poll), try{status: 503, wait: 5000}, ok(9)), "5s from 0s"},
		"not a success's":          {wait(to(poll), try{wait: 5000}, ok(9)), ""},
		"not another endpoint's":   {wait(to(poll), refused(0, 5000), try{at: 9, endpoint: item}), ""},
		"a longer one extends it":  {wait(to(poll), refused(0, 5000), refused(1000, 9000), ok(8000)), "9s from 0s"},
		"a shorter one does not":   {wait(to(poll), refused(0, 5000), refused(1000, 1000), ok(4000)), "5s from 0s"},
		"a later one is new":       {wait(to(poll), refused(0, 5000), refused(6000, 1000), ok(6500)), "1s from 6s"},
		"not another model's":      {wait(models(2), try{at: 1950, model: "short"}), ""},
		"its own model's":          {wait(models(2), try{at: 8000, model: "long"}), "9s from 0s"},
		"16 models have one each":  {wait(models(16), try{at: 9, model: "short"}), "2s from 0s"},
		"one more takes the first": {wait(models(17), try{at: 9, model: "short"}), ""},
		"and leaves the others":    {wait(models(17), try{at: 9, model: "long"}), "9s from 0s"},
	}.check(t)
}
