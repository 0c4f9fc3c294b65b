package notify

import (
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"
)

// Mattermost ignores Slack's switches for parsing, so the text itself must be harmless. Brackets are used, and no
// invisible character, so that whoever copies a name sees what to take out.
var (
	// markup covers Slack's <!channel>, <@U1> and <url|text>, entities, @here, and any scheme://.
	markup = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "[@]", "://", "[:]//")
	// markdownLink parts a link's text from its target. It is applied last, since the brackets put in here can make one.
	markdownLink = strings.NewReplacer("](", "] (", "]:", "] :")
	// channel matches the start of a link to a channel or a hashtag. "~80%" is none.
	channel = regexp.MustCompile(`([#~])(\pL)`)
	// bareLink matches the starts that make a link with no slashes.
	bareLink = regexp.MustCompile(`(?i)(www\d*)(\.)|\b(mailto|tel)(:)`)
	// label matches what may be the last part of a host name. Browsers take each of these dots for a full stop.
	label = regexp.MustCompile(`[.。．｡]([A-Za-z]+|\pL+)`)
	ipv4  = regexp.MustCompile(`(\d+\.\d+\.\d+)\.(\d+)`)
)

// defang makes text mention nobody and link nowhere, in Slack and in Mattermost. With no link, nothing is unfurled.
func defang(text string) string {
	text = channel.ReplaceAllString(text, "[$1]$2")
	text = bareLink.ReplaceAllString(text, "$1$3[$2$4]")
	text = ipv4.ReplaceAllString(text, "$1[.]$2")
	text = label.ReplaceAllStringFunc(text, func(dotted string) string {
		name := strings.TrimLeft(dotted, ".。．｡")
		if isTopLevelDomain(name) {
			return "[.]" + name
		}
		return dotted
	})
	return markdownLink.Replace(markup.Replace(text))
}

// isTopLevelDomain spares file names such as app.log. Any name outside ASCII may be a domain.
func isTopLevelDomain(name string) bool {
	_, icann := publicsuffix.PublicSuffix("example." + strings.ToLower(name))
	return icann || name == "xn" || name[0] >= 0x80
}
