package prose

import "strings"

// HookPhrases is the part of the vocabulary that the hooks of `ratetop run` look for in an error's body.
type HookPhrases struct {
	Refusals []string `json:"refusals"`
	Limits   []string `json:"limits"` // each is a refusal beside one of Exceeded
	Exceeded []string `json:"exceeded"`
	Denials  []string `json:"denials"` // what follows did not happen
}

// PhrasesForHooks leaves out the vague phrases, which only the rest of a text can make a refusal.
func PhrasesForHooks() HookPhrases {
	return HookPhrases{phrasesOf(refusalCode | refusal), phrasesOf(rateLimit), phrasesOf(exceeded), phrasesOf(denies)}
}

func phrasesOf(wanted mark) (phrases []string) {
	for _, entry := range vocabulary {
		if entry.marks&wanted == 0 {
			continue
		}
		for phrase := range strings.SplitSeq(entry.phrases, ",") {
			phrases = append(phrases, strings.TrimSpace(phrase))
		}
	}
	return phrases
}
