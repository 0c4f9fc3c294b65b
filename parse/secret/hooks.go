package secret

import (
	"fmt"
	"regexp"
	"strings"
)

// CredentialHeaders lists the request headers that the hooks and the snippets take a credential from, best first.
func CredentialHeaders() []string {
	return strings.Fields(`authorization x-api-key api-key apikey access-token x-shopify-access-token x-goog-api-key private-token
		x-auth-token auth-token api-token x-mbx-apikey ocp-apim-subscription-key x-access-token token`)
}

// HookPatterns returns this package's rules as regular expressions that Python and JavaScript read alike. The hooks of
// `ratetop run` get them in a generated file. Those for words and parameters expect lower case.
func HookPatterns() map[string]string {
	frame := "[" + strings.ReplaceAll(regexp.QuoteMeta(frameMarks), "-", `\-`) + "]*"
	prefix := anyOf(prefixes)
	return map[string]string{
		"signed_key":           signedKey.String(),
		"path_token":           pathToken.String(),
		"fingerprint":          `^tok-[0-9a-f]{8}$`,
		"scheme":               "^" + anyOf(schemes[:]) + "$",
		"mask_word":            "^" + frame + anyOf(maskWords[:]) + frame + "$",
		"credential_parameter": "^" + anyOf(credentialParameters) + "$",
		"doubtful_parameter":   "^" + anyOf(doubtfulParameters) + "$",
		"prefixed":             fmt.Sprintf(`^(?=.{%d})%s.*[0-9A-Z]|^(?=.{%d})%[2]s`, minPrefixed, prefix, minPrefixedLowerCase),
		"long_mixed":           fmt.Sprintf(`^(?!projects/\d*$)(?=.{%d})(?=.*\d)(?=.*[A-Za-z])`, minMixed),
		"masked": strings.Join([]string{
			`^(?:[*-].?|\$|\[\]|\{\})?$`,
			"^(?=.{3})" + strings.Replace(placeholder.String()[1:], `\pL`, `A-Za-z\u00c0-\uffff`, 1), // Python has no \pL
			`\*\*`,
			`^(?![\[<${(%])(?:.*\.\.\.|.*…$|(?=[^ -~]).*[█•●]|[xX]{3,}$)`,
		}, "|"),
	}
}

func anyOf(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = regexp.QuoteMeta(word)
	}
	return "(?:" + strings.Join(quoted, "|") + ")"
}
