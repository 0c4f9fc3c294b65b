package phrase

import (
	"strings"

	"ratetop/model/snapshot"
)

// Credentials names the other credentials of a key that has several.
func (l Lang) Credentials(k *snapshot.Key) string {
	const most = 3
	others := k.Credentials[1:]
	names := strings.Join(others[:min(len(others), most)], ", ")
	if len(others) > most {
		names = l.Say("%s and others", names)
	}
	return l.Say("includes %s: they read one allowance", names)
}
