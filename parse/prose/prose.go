// Package prose reads running text by evidence. It splits a message into words once, marks them from a vocabulary, and
// decides from the marks whether the message reports a response, and what else it says of it.
package prose

import (
	"strings"
	"time"

	"ratetop/parse/amount"
)

// maxText is how much of a text is read.
const maxText = 16 << 10

// A Reader reads one text at a time. Its methods speak of the text that it read last. One goroutine uses it.
type Reader struct {
	text  string
	words []word
	marks mark

	// emptyText caches the latest text, if it was short and had no evidence. Most logs give all their failures one such message.
	emptyText []byte
}

// maxCached is the longest text that is cached.
const maxCached = 40

// A Refusal is how a text says that a call was over a limit.
type Refusal uint8

// The refusals, from none to the surest.
const (
	NoRefusal Refusal = iota
	InWords
	ByCode // a provider's own code or exception
)

// Evidence is what a text reports.
type Evidence struct {
	Status   string        // "" when it reports none
	Duration string        // of the call, as it was written, or ""
	Wait     time.Duration // that the server asked for, or 0
	Refusal  Refusal
	Number   bool // a number in it could be a status, though its neighbours may not say so
	Method   bool // it has a word that could be a request's method
	HTTP     bool // it has a method, a link or the word HTTP
	Explains bool // it has words that could explain a refusal on another line
	TooLarge bool // it says that a message was over a size
	TimedOut bool
}

// Read decides what a text reports.
func (r *Reader) Read(text string) Evidence {
	if text == string(r.emptyText) && text != "" {
		r.text = text
		return Evidence{}
	}
	found := r.read(text)
	r.emptyText = r.emptyText[:0]
	if len(text) <= maxCached && found == (Evidence{}) {
		r.emptyText = append(r.emptyText, text...)
	}
	return found
}

func (r *Reader) read(text string) Evidence {
	r.split(text[:min(len(text), maxText)])
	found := Evidence{
		Method:   r.has(method),
		HTTP:     r.has(method | link | httpWord),
		Explains: r.has(refusalCode | refusal | vagueRefusal | rateLimit | waitBefore | waitAfter | quotedWait | limitValue),
		TooLarge: r.has(tooLarge),
		TimedOut: r.has(timeout),
	}
	if r.isFrame() {
		return Evidence{}
	}
	foreign := r.has(otherProtocol) && !r.has(httpWord) && !r.namesRequest()
	if !foreign {
		found.Refusal = r.refusal()
	}
	for i := range r.words {
		if w := &r.words[i]; w.marks != number || w.end-w.start != 3 || foreign || !r.couldBeStatus(i) {
			continue
		}
		found.Number = true
		if r.isStatus(i, found.Refusal != NoRefusal) && !r.onlyTalks(i) {
			found.Status, found.Duration = r.spelling(i), r.duration(i)
			break
		}
	}
	if found.Explains || found.Refusal != NoRefusal {
		if narrow := amount.Narrow(r.text); narrow != r.text {
			return r.read(narrow)
		}
		found.Wait = r.wait()
	}
	return found
}

// isFrame says whether the text is a place or a line of source code in a stack trace.
func (r *Reader) isFrame() bool {
	first := r.at(0)
	return first.is(frame) && first.start > 0 && r.gapIsOnly(0, " \t") && r.gap(1) != ": " && r.gap(1) != "="
}

// Exception returns the name of the exception that the text starts with, as the head of a stack trace does, or "".
func (r *Reader) Exception() string {
	name, _, found := strings.Cut(strings.TrimPrefix(r.text, "Caused by: "), ": ")
	if !found || name == "" || !isLetter(name[0]) || strings.ContainsAny(name, " \t=[") {
		return ""
	}
	last := name[strings.LastIndexAny(name, ".:\\")+1:]
	if strings.HasSuffix(name, "Error") || strings.HasSuffix(name, "Exception") || last != name && last != "" && isUpper(last[0]) {
		return name
	}
	return ""
}

// ClientTimedOut says whether a timeout is in the words of an HTTP client: urllib3's or axios's.
func (r *Reader) ClientTimedOut() bool {
	return r.has(timeout) && (r.has(httpClient) || r.has(exceeded) && strings.Contains(r.text, "timeout of "))
}
