package fit

import "testing"

func TestFewLimitsThatASearchFindsSeemHopeless(t *testing.T) {
	t.Parallel()
	const each = 100
	missed := 0
	for _, a := range allAlgorithms {
		for i := range each {
			r := seeded(int(a), i)
			s := drawScenario(r, a)
			e := s.play(r)
			if !Hopeless(e) {
				continue
			}
			if limits, _ := Fit(e); limits != nil {
				missed++
				t.Logf("draw %d: %v", i, s)
			}
		}
	}
	if all := each * len(allAlgorithms); 100*missed > all {
		t.Errorf("it misses %d of %d", missed, all)
	}
}

func TestRefusalsAtRandomSeemHopeless(t *testing.T) {
	const logs = 50
	hopeless := 0
	for i := range logs {
		r := seeded(20, i)
		s := steady(5, 200)
		s.refuses = func(float64) bool { return r.Float64() < 0.05 }
		if Hopeless(s.play(r)) {
			hopeless++
		}
	}
	if 10*hopeless < 9*logs {
		t.Errorf("only %d of %d do", hopeless, logs)
	}
}
