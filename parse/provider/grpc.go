package provider

import (
	"strconv"
	"strings"

	"ratetop/model/call"
)

// grpcCodes are gRPC's statuses in the order of their numbers, each with HTTP's as google.rpc.Code maps it. A call that
// was cancelled or timed out has no response.
var grpcCodes = [...]struct {
	name   string
	status call.Status
}{
	{"ok", 200}, {"cancelled", 0}, {"unknown", 500}, {"invalidargument", 400}, {"deadlineexceeded", 0}, {"notfound", 404},
	{"alreadyexists", 409}, {"permissiondenied", 403}, {"resourceexhausted", 429}, {"failedprecondition", 400}, {"aborted", 409},
	{"outofrange", 400}, {"unimplemented", 501}, {"internal", 500}, {"unavailable", 503}, {"dataloss", 500}, {"unauthenticated", 401},
}

// GRPCStatus reads a status of gRPC's, such as 8 or RESOURCE_EXHAUSTED. It returns its name in lower-case letters and
// the HTTP status that means the same, or no name.
func GRPCStatus(text string) (name string, status call.Status) {
	text = strings.ReplaceAll(text, "_", "")
	for number, code := range &grpcCodes {
		if text == strconv.Itoa(number) || strings.EqualFold(text, code.name) {
			return code.name, code.status
		}
	}
	return "", 0
}
