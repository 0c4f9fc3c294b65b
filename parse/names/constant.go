package names

// Constant finds the constant, up to last, that prints as name. It gives the zero value for any other name.
func Constant[E interface {
	~uint8
	String() string
}](name string, last E) E {
	for e := range last + 1 {
		if e.String() == name {
			return e
		}
	}
	return 0
}
