package record

// OfCost says whether a field is a call's model, or a figure of what it spent.
func (f Field) OfCost() bool { return f >= Model && f < fields }

// TellsOfCost says whether the line has any field that is OfCost.
func (r *Record) TellsOfCost() bool {
	return [fields - Model]uint8(r.ranks[Model:]) != [fields - Model]uint8{}
}

// TellsOfTries says whether the line has a field that numbers or links the tries of a request.
func (r *Record) TellsOfTries() bool { return r.ranks[Attempt]|r.ranks[Retries]|r.ranks[BodyHash] != 0 }

// Mapped says whether a field came from a name that the user gave for it.
func (r *Record) Mapped(f Field) bool { return r.ranks[f] == mapped }

// TakeCost takes from another record the fields of cost that it spells at least as surely.
func (r *Record) TakeCost(other *Record) {
	for f := Model; f < fields; f++ {
		if other.Has(f) && other.ranks[f] >= r.ranks[f] {
			r.ranks[f], r.values[f] = other.ranks[f], other.values[f]
		}
	}
}
