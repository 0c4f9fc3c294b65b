package format

import (
	"strconv"
	"strings"
)

// MaxTags is how many of a line's bracketed words have a name.
const MaxTags = 16

// maxTagLength is longer than any name. More is a list or a sentence.
const maxTagLength = 200

// TagName is the name of the bracketed word at a place, counted from 0.
func TagName(place int) string { return "tag" + strconv.Itoa(place+1) }

// A Tag is a bracketed word.
type Tag struct {
	Value string // without padding; an empty tag keeps its place
	At    int    // of its opening bracket
}

// AppendTags adds a text's bracketed words in order. A time is none, nor is an index (a[0]), a value (ids=[1]) or JSON.
func AppendTags(tags []Tag, text string) []Tag {
	open := -1
	for i := 0; i < len(text) && len(tags) < MaxTags; i++ {
		switch text[i] {
		case '[':
			open = -1
			if i == 0 || opensTag(text[i-1]) && (text[i-1] != ']' || endsTag(tags, text, i)) {
				open = i
			}
		case ']':
			if open < 0 {
				continue
			}
			value := strings.TrimSpace(text[open+1 : i])
			if len(value) <= maxTagLength && !isClock(value) && !strings.ContainsAny(value, `"{`) {
				tags = append(tags, Tag{value, open})
			}
			open = -1
		}
	}
	return tags
}

func opensTag(before byte) bool {
	return !isLetter(before) && !isDigit(before) && strings.IndexByte(`=_/?&`, before) < 0
}

// endsTag tells the second bracket of [a][b] or [10:00:00][b] from that of x[a][b].
func endsTag(tags []Tag, text string, end int) bool {
	from := max(end-maxTagLength-2, 0)
	open := from + strings.LastIndexByte(text[from:end], '[')
	return open >= from && (len(tags) > 0 && tags[len(tags)-1].At == open || isClock(text[open+1:end]))
}

// isClock says whether a text holds a time of day, such as 15:25:45.
func isClock(text string) bool {
	for i := 1; i+5 < len(text); i++ {
		if text[i] == ':' && text[i+3] == ':' && isDigit(text[i-1]) && isDigit(text[i+1]) && isDigit(text[i+2]) && isDigit(text[i+4]) {
			return true
		}
	}
	return false
}
