package metric

import (
	"net/http"
	"strings"

	"ratetop/model/call"
	"ratetop/parse/provider"
)

// An outcome is what a status label says.
type outcome struct {
	status    call.Status
	class     call.Class
	precision precision
}

// precision is how well a value tells a refusal from the rest. It takes byClass to show that a family counts calls.
type precision uint8

const (
	unreadable precision = iota
	vague                // "success" or "error"
	byClass              // "4xx"
	exact
)

func outcomeOf(status call.Status) *outcome { return &outcome{status, status.Class(), exact} }

var outcomeWords = func() map[string]outcome {
	all := map[string]outcome{}
	for list, o := range map[string]outcome{
		"ratelimited throttled limited toomanyrequests resourceexhausted overlimit quotaexceeded": *outcomeOf(429),

		"unauthorized unauthenticated":    {401, call.Unauthorized, vague},
		"forbidden permissiondenied":      {403, call.Forbidden, vague},
		"unavailable serviceunavailable":  {503, call.Unavailable, vague},
		"ok success successful succeeded": {2, call.OK, vague},
		"notfound":                        {404, call.OtherClass, vague},
		"servererror internal":            {5, call.OtherClass, vague},
		"error failure failed fail other": {0, call.OtherClass, vague},

		// Micrometer's CLIENT_ERROR status is an exception in the client, not a 4xx.
		"0 <error> ioerror clienterror networkerror timeout deadlineexceeded canceled cancelled": {0, call.NoResponse, vague},
	} {
		for word := range strings.FieldsSeq(list) {
			all[word] = o
		}
	}
	return all
}()

func parseOutcome(v string) outcome {
	if len(v) >= 3 && v[0] >= '1' && v[0] <= '5' && (len(v) == 3 || v[3] == ' ') {
		class := call.Status(v[0] - '0')
		if strings.EqualFold(v[1:3], "xx") {
			return outcome{class, class.Class(), byClass}
		}
		if v[1]-'0' <= 9 && v[2]-'0' <= 9 {
			status := class*100 + call.Status(v[1]-'0')*10 + call.Status(v[2]-'0')
			if class < 4 && http.StatusText(int(status)) == "" {
				return outcome{status, status.Class(), vague}
			}
			return outcome{status, status.Class(), exact}
		}
	}
	if o, ok := outcomeWords[squash(strings.ReplaceAll(v, "-", ""))]; ok {
		return o
	}
	return outcome{class: call.OtherClass}
}

func parseGRPC(v string) outcome {
	name, _ := provider.GRPCStatus(squash(v))
	if name == "" || strings.HasPrefix(v, "-") {
		return parseOutcome(v)
	}
	o := parseOutcome(name)
	o.precision = exact
	return o
}

// outcome reads a series' status labels. gRPC sends its failures in an HTTP 200, so only that gives way to them.
func (f *facts) outcome() outcome {
	plain := parseOutcome(f[statusSlot])
	if f[grpcSlot] == "" {
		return plain
	}
	grpc := parseGRPC(f[grpcSlot])
	switch {
	case plain.precision < byClass && plain.class != call.NoResponse:
		return grpc
	case plain.class != call.OK, grpc.class == call.OK, grpc.precision == unreadable:
		return plain
	case grpc.class == call.NoResponse: // there was a reply
		return outcome{0, call.OtherClass, exact}
	}
	return grpc
}

// failure says whether the status could be a refusal or an error.
func failure(s call.Status) bool { return s >= 400 || s == 4 || s == 5 }

// classNamed reads the class label of ratetop's own page.
func classNamed(name string, otherwise call.Class) call.Class {
	for c := call.OK; c <= call.NoResponse; c++ {
		if c.String() == name {
			return c
		}
	}
	return otherwise
}
