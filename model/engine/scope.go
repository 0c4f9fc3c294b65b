package engine

import (
	"slices"

	"ratetop/model/call"
)

// maxCredentials caps the credentials that a key lists. It counts the calls of the others too.
const maxCredentials = 20

// Rescope has the calls that follow counted by newer knowledge of which credentials are one key.
func (r *registry) Rescope(knowledge *call.Knowledge) {
	r.knowledge = knowledge
	r.interned[call.FromLog].jobs.clear()
}

// noteCredential lists the name that a call came under, unless that is the key's own.
func (k *Key) noteCredential(name string) {
	if name == k.Name {
		return
	}
	list := &k.keeps().credentials
	if *list == nil {
		*list = []string{k.Name}
	}
	if len(*list) < maxCredentials && !slices.Contains(*list, name) {
		*list = append(*list, name)
	}
}
