package phrase

import (
	"fmt"

	"ratetop/model/message"
)

// A Lang words things in one language. The zero value is English.
type Lang struct{ message.Lang }

// Word names a state, a unit or the like.
func (l Lang) Word(value fmt.Stringer) string { return l.Say(message.Word(value)) }

// LimitName translates the names that ratetop gives to limits. A provider's or a user's own stay as they are.
func (l Lang) LimitName(name string) string { return l.Of(message.Known(name)) }
