//go:build !linux

package capture

// watchDescendants needs Linux's /proc. Elsewhere only the command itself is judged.
func watchDescendants(*unseenSet) func(root int, ended <-chan struct{}) {
	return func(_ int, ended <-chan struct{}) { <-ended }
}
