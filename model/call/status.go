package call

import "strconv"

// Status is an HTTP status. The values 1 to 5 stand for a status known only by class, and 0 for none.
type Status uint16

func (s Status) String() string {
	if s == 200 { // without allocating
		return "200"
	}
	if s >= 1 && s <= 5 {
		return strconv.Itoa(int(s)) + "xx"
	}
	return strconv.Itoa(int(s))
}

// Class is the class that the status has when nothing else in the reply says more.
func (s Status) Class() Class {
	switch {
	case s == 0:
		return NoResponse
	case s/100 == 2, s == 304, s == 2:
		return OK
	case s == 429:
		return Throttled
	case s == 401:
		return Unauthorized
	case s == 403:
		return Forbidden
	case s == 503, s == 529:
		return Unavailable
	}
	return OtherClass
}

// Class is what a response means for rate limiting.
type Class uint8

// The classes. NoResponse is a request that timed out, which is counted apart from calls.
const (
	OK Class = iota
	Throttled
	Unauthorized
	Forbidden
	Unavailable
	OtherClass
	NoResponse
)

func (c Class) String() string {
	return [...]string{"ok", "throttled", "unauthorized", "forbidden", "unavailable", "other", "no_response"}[c]
}

// ServerDown says whether a reply shows that the server, or the one behind it, is not working.
func ServerDown(status Status, class Class) bool {
	return class == Unavailable || class == OtherClass && (status == 500 || status == 502 || status == 504 || status == 5)
}
