package prose

import "strings"

// helpWithin is how many words before a link can offer it as help.
const helpWithin = 6

// Called returns the first link that is not help, and the method before it if there is one, as in Go's `Get "https://…"`.
func (r *Reader) Called() (verb, url string) {
	for i, w := range r.words {
		if !w.is(link) || IsHelp(r.spelling(i)) {
			continue
		}
		before := r.at(i - 1)
		if before.is(method) && r.gapIsOnly(i, ` "\`) {
			return strings.ToUpper(r.spelling(i - 1)), r.spelling(i)
		}
		if before.is(linkName) || !r.isOffered(i) {
			return "", r.spelling(i)
		}
	}
	return "", ""
}

// Quoted returns the first link that is not help, if it stands in quotes among words and is no value of a field.
func (r *Reader) Quoted() string {
	_, url := r.Called()
	if url != "" && hasAny(r.text, ` "`+url+`"`, ` '`+url+`'`) && !hasAny(r.text, `: "`+url, `: '`+url, `, '`+url, `, "`+url) {
		return url
	}
	return ""
}

// isOffered says whether a link follows words that point a reader to it. "health check failed for" does not.
func (r *Reader) isOffered(i int) bool {
	offer := r.find(help, i-helpWithin, i-1)
	return offer >= 0 && r.find(complaint|failureBefore|timeout, offer+1, i-1) < 0
}

// IsHelp says whether a link looks like a page for people.
func IsHelp(url string) bool {
	return hasAny(url, "://docs.", "://help.", "://support.", "://developer.", "://developers.", "://learn.", "://console.", "://aka.ms",
		"/docs/", "/documentation/", "/troubleshooting", "/pricing", "rate-limit", "/error-codes")
}
