// Package parse turns the bytes of logs and metrics pages into model values. Credentials never leave it.
//
// A log goes through three stages, so that the middle one can run in parallel: a source's [Splitter] cuts it into
// blocks, any [Worker] parses a block, and the source's [Assembler] takes the blocks in order and gives the calls.
package parse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"ratetop/model/call"
	"ratetop/parse/format"
	"ratetop/parse/metric"
	"ratetop/parse/names"
	"ratetop/parse/nginxconf"
	"ratetop/parse/provider"
	"ratetop/parse/record"
	"ratetop/parse/stamp"
)

// Options override what a Parser would detect. The zero value is ready to use.
type Options struct {
	Zone       *time.Location    // of times that name none; local when nil
	DateOrder  string            // "dmy" or "mdy", for dates such as 01/02/2026
	Format     string            // one of Formats
	Fields     map[string]string // a log's own field, by the name that ratetop knows: "status" → "res.code"
	MoreFields []Mapping         // the same in order, so that a name can come twice
	Patterns   []string          // regular expressions whose named groups are fields, or used, limit and remaining
	KeyBy      string            // "host", "ip", "credential" or a field
	KeyNames   map[string]string // names to show, by key or fingerprint
	Endpoints  []string          // patterns such as "/members/{name}/orders"
	Profile    string            // the provider of calls whose host and headers tell none
	Providers  []Provider
	Nginx      *nginxconf.Config // may be nil
	Metrics    []metric.Mapping
	Sources    []SourceOptions // the first that matches a file applies to it
	Detail     bool            // give each call its call.Detail
	Part       DetailPart      // how much a Detail must have
	Survey     bool            // give each source its Tags and Guess
}

// keyField is the field or label that KeyBy names, if it names one.
func (o *Options) keyField() string {
	if o.KeyBy == "host" || o.KeyBy == "ip" || o.KeyBy == "credential" {
		return ""
	}
	return o.KeyBy
}

// A Provider is the user's own profile of an API.
type Provider struct {
	call.Provider
	Hosts     []string // globs, or names with {key} for the part that names the key
	Throttles []string // texts that make a failed reply a throttle, whatever its status
}

// A Parser holds the settings that all stages share. It is safe for concurrent use.
type Parser struct {
	opts   Options
	namer  *names.Namer
	fields *record.Resolver
	custom *format.Custom
	clock  stamp.Reader

	source   SourceOptions // the zero value in the parser that New returns
	bySource []*Parser
	common   *Parser       // the one that New returned
	matched  atomic.Uint64 // the patterns that have matched a line of any source
}

// Formats lists the values of Options.Format.
func Formats() []string { return format.Names() }

// New checks the options and returns a parser.
func New(opts Options) (*Parser, error) {
	p := &Parser{opts: opts, clock: stamp.Reader{Zone: cmp.Or(opts.Zone, time.Local)}}
	order := slices.Index([]string{"", "dmy", "mdy"}, opts.DateOrder)
	if order < 0 {
		return nil, fmt.Errorf("unknown date order %q: want dmy or mdy", opts.DateOrder)
	}
	p.clock.Order = stamp.Order(order)
	if opts.Format != "" && !slices.Contains(Formats(), opts.Format) {
		return nil, fmt.Errorf("unknown format %q: want one of %s", opts.Format, strings.Join(Formats(), ", "))
	}

	var own []*provider.Profile
	for _, def := range opts.Providers {
		profile := &provider.Profile{Provider: def.Provider, Hosts: def.Hosts}
		for _, text := range def.Throttles {
			profile.Markers = append(profile.Markers, provider.Marker{Text: strings.ToLower(text)})
		}
		own = append(own, profile)
	}
	p.namer = &names.Namer{Providers: provider.NewSet(own), KeyBy: opts.KeyBy, KeyNames: opts.KeyNames}
	for _, pattern := range opts.Endpoints {
		p.namer.Patterns = append(p.namer.Patterns, names.Pattern(pattern))
	}
	p.common = p
	if err := p.compile(); err != nil {
		return nil, err
	}
	for _, source := range opts.Sources {
		if err := p.addSource(source); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// compile takes the options that can differ from source to source.
func (p *Parser) compile() (err error) {
	if name := p.opts.Profile; name != "" {
		p.namer.Profile = p.namer.Providers.Named(name)
		if p.namer.Profile == nil {
			return fmt.Errorf("unknown profile %q: want one of %s", name, strings.Join(p.namer.Providers.Names(), ", "))
		}
	}
	p.fields, err = record.NewResolver(p.opts.Fields, p.opts.keyField())
	if err != nil {
		return err
	}
	for _, m := range p.opts.MoreFields {
		if err := p.fields.Map(m.Name, m.Field); err != nil {
			return err
		}
	}
	p.custom, err = format.NewCustom(p.opts.Patterns, p.fields)
	return err
}
