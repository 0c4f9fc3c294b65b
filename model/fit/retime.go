package fit

import (
	"cmp"
	"ratetop/model/call"
	"slices"
)

// Each other timing costs a sort and a pass for each candidate, so only those that may gain are retimed.
const (
	minRetimed       = 8               // candidates, and as many more as retimedCalls pays for
	retimedCalls     = 1 << 15         // calls measured under each timing
	perfectScore     = cleanScore / 10 // it has nothing to gain
	retimeScoreRatio = 4               // a candidate so far behind the best, beyond maxScore, does not catch up
	retimeGain       = 0.9             // a score above this share of the former one is noise
	shortLag         = 0.05            // once a longer lag gains nothing, only a near miss tries still longer ones
)

// retime gives the best candidates a second chance under the other timings, and keeps those that gain by it.
func (s *search) retime() *search {
	if s.best.score > beyondRepairScore {
		return s
	}
	byScore := func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.score, b.score), cmp.Compare(a.rate(), b.rate()))
	}
	most := minRetimed + retimedCalls/len(s.trace.Calls)
	again := slices.DeleteFunc(slices.Clone(s.candidates), func(c candidate) bool { return c.Algorithm == call.LeakyBucket })
	slices.SortStableFunc(again, byScore)
	again = append(again[:min(len(again), most)], s.bestBucket)
	again = slices.DeleteFunc(again, func(c candidate) bool {
		return c.score < perfectScore || c.score >= chanceScore || c.score > maxScore+retimeScoreRatio*s.best.score
	})
	plain := s.trace
	for _, how := range plain.timings() {
		if how == plain.timing || len(again) == 0 {
			continue
		}
		s.trace = plain.retimed(how)
		gained := false
		for i, c := range again {
			score := s.try(c.Shape)
			if score >= retimeGain*c.score {
				continue
			}
			gained = true
			again[i].score = score
			if c.Algorithm == call.LeakyBucket && score < 2*s.best.score+cleanScore {
				s.tryBuckets(c.Counting)
				again[i] = s.bestBucket
			}
		}
		if !gained && how.lag > shortLag && !s.nearMiss() {
			break
		}
	}
	s.trace = plain
	return s
}

// nearMiss says whether the best candidate passes, yet gets too many calls wrong to be sure of.
func (s *search) nearMiss() bool {
	return s.by == byRefusals && s.best.score <= confidentScore && !s.best.trace.judge([]candidate{s.best}, strict).holds(closely)
}
