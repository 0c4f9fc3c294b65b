// Package e2e tests the project as a whole: the real binary, and the layout of the code.
package e2e
