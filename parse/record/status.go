package record

import (
	"net/http"
	"strconv"

	"ratetop/model/call"
)

// Unnumbered is the status of a refusal that was logged without one, and UnnumberedText is how a Record holds it. It is
// shown as 4xx.
const (
	Unnumbered     call.Status = 4
	UnnumberedText             = "4"
)

// StatusCode returns the Status field, or 0 without one.
func (r *Record) StatusCode() call.Status {
	text := r.Get(Status)
	if text == "200" {
		return 200
	}
	if status, ok := StatusOf(text); ok || text == "" {
		return status
	}
	n, _ := strconv.ParseUint(text, 10, 16) // Unnumbered, or a status that HTTP has no name for
	return call.Status(n)
}

// IsFailure says whether a status is 400 or above, or Unnumbered.
func IsFailure(status call.Status) bool { return status >= 400 || status == Unnumbered }

// MayRefuse says whether servers send a status with a refusal.
func MayRefuse(status call.Status) bool {
	switch status {
	case Unnumbered, 400, 403, 418, 420, 429, 503, 509:
		return true
	}
	return false
}

// StatusOf reads a status that HTTP knows, alone or before its reason. 0 says that no response came.
func StatusOf(s string) (call.Status, bool) {
	if s == "0" || s == "000" {
		return 0, true
	}
	if len(s) < 3 || len(s) > 3 && s[3] != ' ' && s[3:] != ".0" || s[0]-'1' > 4 || s[1]-'0' > 9 || s[2]-'0' > 9 {
		return 0, false
	}
	n := call.Status(s[0]-'0')*100 + call.Status(s[1]-'0')*10 + call.Status(s[2]-'0')
	return n, known[n]
}

var known = func() (known [600]bool) {
	for n := range known {
		known[n] = n > 100 && http.StatusText(n) != "" || n >= 520 && n <= 530
	}
	for _, n := range [...]int{419, 420, 430, 440, 444, 460, 463, 494, 495, 496, 497, 498, 499, 509, 561, 598, 599} {
		known[n] = true
	}
	return known
}()
