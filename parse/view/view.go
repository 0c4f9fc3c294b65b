// Package view reads bytes as a string without copying them.
package view

import "unsafe"

// String returns a string that shares b's memory. It must not be used after b changes.
func String(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
