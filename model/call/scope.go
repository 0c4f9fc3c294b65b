package call

// KeyOf returns the key that a credential was found to belong to, or else the credential's own. k may be nil.
func (k *Knowledge) KeyOf(id KeyID) KeyID {
	if k != nil {
		if first, ok := k.SameKey[id]; ok {
			return first
		}
	}
	return id
}
