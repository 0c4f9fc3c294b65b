package call

import "strings"

// A Gate is what a gateway's own log says that its limits did to a call. Each is a limit's name, as a Cause has it, or empty.
type Gate struct {
	RefusedBy   string
	DelayedBy   string
	WouldRefuse string // in a dry run
}

// DeniedByGateway is the Cause of a Rise that is Denied, which may or may not be a refusal.
const DeniedByGateway = "denied"

// LetThrough says whether a gateway logged that no limit of its own refused the call. g may be nil.
func (g *Gate) LetThrough() bool { return g != nil && g.RefusedBy == "" }

// Names says whether a name that a gateway logs, such as "limit_req:perkey", is that of a limit, such as "perkey".
func Names(logged, limit string) bool {
	_, zone, _ := strings.Cut(logged, ":")
	return logged == limit || zone == limit && zone != ""
}

// Routes are the endpoints that a limit covers. A limit holds them by pointer, so that limits can be compared.
type Routes struct {
	Name   string // for people: "/v1/search"
	Covers func(endpoint string) bool
}
