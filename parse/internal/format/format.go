package format
func Names() []string { return nil }
