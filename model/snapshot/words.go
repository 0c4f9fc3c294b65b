package snapshot

import (
	"ratetop/model/call"
	"ratetop/model/message"
)

var scopeWords = map[call.Scope]message.Template{
	call.PerKey: "for each key", call.PerEndpoint: "for each endpoint", call.PerAddress: "for each address", call.Shared: "for all callers",
}

// ScopeWords says who shares one allowance of a limit, and where: "for all callers on /v1/search".
func ScopeWords(l call.Limit) message.Text {
	who := scopeWords[l.Scope.Broad()]
	if l.Routes != nil {
		return message.New("%[1]s at %[2]s", who, message.Name(l.Routes.Name))
	}
	return message.New(who)
}
