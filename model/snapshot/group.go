package snapshot

// A Group is one cause, told once: the findings of one rule with the same guilty jobs, on one key or many. Its Finding
// sums them up, names all their Keys, and has the evidence of the worst. With several, it has no Key.
type Group struct {
	Finding
	Members []*Finding // worst first; only those in Snapshot.Findings
}

// A Job is one job's figures over all its keys.
type Job struct {
	Row
	Keys int
}
