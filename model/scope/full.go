package scope

// A fullSpell counts two credentials' accepted calls while both read full. Full buckets all read alike, but one that
// they share accepts just as many calls as it drains.
type fullSpell struct {
	first    reading // none when the bucket is not full
	accepted float64
}

// add takes a reading of either credential. It returns next if their calls keep one bucket full, impossible if they are
// too many for one, and else untold.
func (f *fullSpell) add(r *reading) fit {
	switch {
	case !r.full() || r.drain == 0:
		*f = fullSpell{}
		return untold
	case f.first.end == 0:
		f.first = *r
		return next
	case !r.refused && !r.overlaps(&f.first):
		f.accepted++
	}
	drained := r.drain * r.start.Sub(f.first.start).Seconds()
	room := r.capacity - f.first.used + r.rounding() + r.drain*r.end.Sub(r.start).Seconds()
	switch {
	case f.accepted > drained+room:
		*f = fullSpell{}
		return impossible
	case f.accepted < drained-inFlight:
		return untold
	}
	return next
}
