package format

import (
	"regexp"

	"ratetop/parse/record"
)

// tags match [name], Python's "- name - LEVEL", and "LEVEL name:".
var tags = regexp.MustCompile(`\[(\pL[^\]\s=]*)\]| - (\pL\S*) - [A-Z]{4,8}\b|\b[A-Z]{4,8}[ :]+(\pL[^\s:=]*):(?:[^/]|$)`)

// readTag takes the last bare name in a line's head for the field "tag". It can be a job, a mall, a thread or a topic,
// so it means nothing until the user maps it.
func (s *Scanner) readTag(line string) {
	role := s.paths.role("tag")
	if role.Field == record.None && !role.Chosen {
		return
	}
	head, tag := line[:min(len(line), maxProse)], ""
	for i := range len(head) {
		if head[i] == '=' || head[i] == '{' || head[i] == ' ' && requestAt(head, i) >= 0 {
			head = head[:i]
			break
		}
	}
	for _, m := range tags.FindAllStringSubmatchIndex(head, -1) {
		for i := 2; i < len(m); i += 2 {
			// A name in brackets, the first group, outranks a logger's.
			if m[i] >= 0 && !isLevel(head[m[i]:m[i+1]]) && !isMethod(head[m[i]:m[i+1]]) && (i == 2 || tag == "") {
				tag = head[m[i]:m[i+1]]
			}
		}
	}
	if tag != "" {
		s.rec.Set(role, tag)
	}
}
