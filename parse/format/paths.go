package format

import (
	"strings"

	"ratetop/parse/record"
)

// maxPaths bounds the names that a Scanner remembers.
const maxPaths = 1 << 14

// paths remembers the role of each name, so that a spelling is worked out once.
type paths struct {
	fields *record.Resolver
	root   *path
	count  int
}

type path struct {
	role     record.Role
	names    []string
	children map[string]*path
}

func (p *paths) init(fields *record.Resolver) { *p = paths{fields: fields, root: new(path)} }

// Past these, nothing that a log calls its own is to be found.
const maxDepth, maxNameLength = 8, 100

var nowhere = &path{names: make([]string, maxDepth)}

func (p *paths) child(parent *path, name string) *path {
	if c := parent.children[name]; c != nil {
		return c
	}
	if len(parent.names) >= maxDepth || len(name) > maxNameLength {
		return nowhere
	}
	p.count++
	if p.count > maxPaths {
		p.init(p.fields)
	}
	name = strings.Clone(name)
	c := &path{names: append(parent.names[:len(parent.names):len(parent.names)], name)}
	c.role = p.fields.Resolve(c.names)
	if parent.children == nil {
		parent.children = map[string]*path{}
	}
	parent.children[name] = c
	return c
}

func (p *paths) role(name string) *record.Role { return &p.child(p.root, name).role }
