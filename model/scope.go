package model

// keyNamed returns the name of the key that a credential belongs to, or any other name as it is.
func (e *Engine) keyNamed(name string) string {
	for _, k := range e.core.Keys() {
		id := k.KeyID
		id.Name = name
		if e.knowledge().SameKey[id] == k.KeyID {
			return k.Name
		}
	}
	return name
}
