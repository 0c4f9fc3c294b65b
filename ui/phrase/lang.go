package phrase

import (
	"fmt"

	"ratetop/model/message"
	"ratetop/model/snapshot"
)

// A Lang words things in one language. The zero value is English.
type Lang struct{ message.Lang }

// Word names a state, a unit or the like.
func (l Lang) Word(value fmt.Stringer) string { return l.Say(message.Word(value)) }

// LimitName translates the names that ratetop gives to limits. A provider's or a user's own stay as they are.
func (l Lang) LimitName(name string) string { return l.Of(message.Known(name)) }

// Summary is what happened, by a finding.
func (l Lang) Summary(f *snapshot.Finding) string { return l.either(f.Message.Summary, f.Summary) }

// Advice is what to do about a finding.
func (l Lang) Advice(f *snapshot.Finding) string { return l.either(f.Message.Advice, f.Advice) }

// either falls back on the English, which is all that a value made by another program has.
func (l Lang) either(text message.Text, english string) string {
	if l.Lang != message.Korean || text.Template == "" {
		return english
	}
	return l.Of(text)
}
