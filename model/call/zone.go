package call

import "slices"

// Zones are the limits that a gateway's configuration puts a call through, in the order in which it asks them.
type Zones struct{ List []Zone }

// A Zone is a limit as one of a gateway's locations uses it.
type Zone struct {
	Name    string
	Smaller float64 // how many calls fewer than its capacity the limit takes here
	Delayed float64 // how many of those that it takes, the last ones, have to wait
	Status  Status  // of its refusals
	DryRun  bool
	Counted bool // otherwise the log lacks what it counts by, and no Limit has its name
}

// AllCounted says whether the log can count every zone.
func (z *Zones) AllCounted() bool {
	return !slices.ContainsFunc(z.List, func(one Zone) bool { return !one.Counted })
}

// Named returns a zone, or nil.
func (z *Zones) Named(name string) *Zone {
	for i := range z.List {
		if z.List[i].Name == name {
			return &z.List[i]
		}
	}
	return nil
}
