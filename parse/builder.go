package parse

import (
	"cmp"
	"strings"
	"time"
	"unique"

	"github.com/cespare/xxhash/v2"

	"ratetop/model/call"
	"ratetop/parse/assemble"
	"ratetop/parse/format"
	"ratetop/parse/names"
	"ratetop/parse/prose"
	"ratetop/parse/provider"
	"ratetop/parse/record"
	"ratetop/parse/secret"
	"ratetop/parse/stamp"
)

// builder makes calls of records.
type builder struct {
	parser      *Parser
	scanner     *format.Scanner
	names       *names.Cache
	interpreter provider.Interpreter
	prose       prose.Reader
	clock, utc  stamp.Reader

	origin *origin
	tally  *tally

	costs  []call.Cost // allocated together, and not yet given to a call
	models names.Models
	gates  gates
	zoned  map[zonedCaller]unique.Handle[call.Caller]
}

func (p *Parser) newBuilder() builder {
	b := builder{parser: p, scanner: format.NewScanner(p.fields, p.opts.Format), names: names.NewCache(p.namer), clock: p.clock}
	b.interpreter.Set = p.namer.Providers
	b.utc.Zone = time.UTC
	b.scanner.UseLogFormats(p.opts.Nginx)
	return b
}

func (b *builder) begin(o *origin, t *tally) {
	if o != b.origin {
		b.names.SetJobs(o.Job, o.fallbackJob)
	}
	b.origin, b.tally, b.clock.Ref = o, t, o.Written
}

// hashOfID gives 0 for an id too short to be unique: some servers just count their requests.
func hashOfID(id string) uint64 {
	if len(id) < 8 {
		return 0
	}
	stem := len(id) - 2 // call.SequentialIDs reads the last two characters
	return xxhash.Sum64String(id[:stem])<<16 | uint64(id[stem])<<8 | uint64(id[stem+1])
}

// build fills an empty call and note from a record that has a status. Here and below, structs are filled in place:
// copying one that was just written, field by field, stalls the processor.
func (b *builder) build(c *call.Call, note *callNote, r *record.Record, m *format.Mention, at stamp.Stamp, atStart bool) {
	note.unitless, note.doubt = -1, at.Doubt
	c.Source, c.Time, c.Duration, c.Status = b.origin.Name, at.At, call.Unknown, r.StatusCode()
	if r.Has(record.GRPCStatus) && c.Status == 200 { // gRPC sends its failures in an HTTP 200
		if _, status := provider.GRPCStatus(r.Get(record.GRPCStatus)); status != 0 {
			c.Status = status
		}
	}
	if r.Has(record.Duration) {
		readDuration(c, note, r, atStart)
	}
	if at.Coarse {
		c.Traits |= call.CoarseTime
	}
	if date := r.Get(record.Date); date != "" {
		c.Date = b.utc.Parse(date).At
	}

	var reply provider.Reply
	reply.Headers = r.Headers
	if !isPlain(c.Status, r, m) {
		b.gather(&reply, c, r, m)
	}
	if r.TellsOfGate() {
		if c.Gate = b.gateOf(r); c.Gate != nil {
			reply.Refusal = c.Gate.RefusedBy
		}
	}
	if r.Has(record.Termination) {
		note.routing = routingOf(r.Get(record.Termination), c.Status)
	}
	target := new(target)
	id := b.readRequest(c, r, target)
	c.Caller, reply.Profile = id.Caller, id.Profile
	if b.scanner.Passage.Format != nil {
		b.addZones(c, target)
	}
	if reply.Text == "" && id.Profile != nil && id.Profile.Name == "shopify" {
		reply.Text = m.Text
	}
	if c.Status == 200 && strings.HasSuffix(target.path, "/graphql") {
		reply.GraphQL = b.interpreter.RefusalIn(cmp.Or(r.Get(record.Body), m.Text))
	}
	if r.Has(record.Matched) {
		reply.ReadMatched(r.Get(record.Matched), c.Status == 200 && strings.HasSuffix(target.path, "/graphql"))
	}
	b.interpreter.Interpret(c, &reply)
	if m.Refused || reply.Text != "" && record.IsFailure(c.Status) {
		b.readWords(c, &reply, m)
	}

	c.Request, c.FirstTry = target.hash(), m.FirstTry
	var failedPath uint64
	if c.Status >= 400 {
		failedPath = target.pathHash()
	}
	note.origin = assemble.OriginOf(r, m, failedPath)
	note.steady = reply.Steady
	if p := id.Profile; r.TellsOfCost() || r.Has(record.Body) || reply.Asked != nil || p != nil && (p.LLM || p.ModelPaths) {
		b.readCost(c, r, &reply, target)
	}
	if r.TellsOfTries() {
		readTry(c, r, note)
	}
	if key := r.Get(record.Idempotency); key != "" {
		c.Idempotency = xxhash.Sum64String(key)
	}
	c.ID = hashOfID(r.Get(record.RequestID))
	c.Traits |= traitsOf(r, target, id.Leaked)
	if b.parser.opts.Detail {
		for _, f := range [...]record.Field{record.Key, record.Chosen, record.User} {
			if names.IsLogin(r.Get(f)) {
				r.Secrets = append(r.Secrets, r.Get(f))
			}
		}
		c.Detail = newDetail(r, m.Text, target, b.parser.opts.Part)
	}
	b.tally.count(c, r, m.Format, note.unitless >= 0)
}

func readDuration(c *call.Call, note *callNote, r *record.Record, atStart bool) {
	if d, ok := r.Span(); ok {
		c.Duration = d
		if atStart {
			c.Time = c.Time.Add(d)
		}
	} else if n, ok := r.Unitless(); ok {
		note.unitless, note.atStart = n, atStart
	}
}

// isPlain says whether a reply has nothing to gather.
func isPlain(status call.Status, r *record.Record, m *format.Mention) bool {
	return status == 200 && !m.Refused && r.HeaderText == "" && !r.Has(record.Body)
}

// gather gives a reply the text that it is read from, and the headers that are written in text.
func (b *builder) gather(reply *provider.Reply, c *call.Call, r *record.Record, m *format.Mention) {
	if r.HeaderText != "" {
		b.scanner.ReadPairs(r, r.HeaderText, false)
	}
	body := r.Get(record.Body)
	if body != "" && (c.Status >= 400 || containsFrom(body, "throttleStatus", 8) || strings.Contains(body, "THROTTLED")) {
		b.scanner.ReadPairs(r, body, true)
		reply.Text = body
	}
	if record.IsFailure(c.Status) || m.Refused {
		switch {
		case m.Role != format.Complete:
			reply.Text = body
		case c.Status == 429 && body == "" && !r.Has(record.Error) && !r.Has(record.Code):
			reply.Text = r.Get(record.Message) // it is a throttle anyway, and nothing else in the line can say more
		default:
			reply.Text = m.Text
		}
	}
	reply.Headers = r.Headers
}

// readRequest fills an empty target, sets the call's endpoint, and names its caller.
func (b *builder) readRequest(c *call.Call, r *record.Record, t *target) *names.Identity {
	t.read(r)
	var mayHoldToken bool
	c.Endpoint, mayHoldToken = b.names.Endpoint(r.Get(record.Method), t.path)
	if t.query != "" {
		t.readQuery()
	}
	if t.credential == "" {
		t.credential = t.userinfo
	}
	if mayHoldToken {
		t.credential = cmp.Or(t.credential, secret.InPath(t.path))
	}
	q := names.Request{Host: t.host, Path: t.path, Credential: r.Get(record.Credential)}
	if q.Credential == "" || t.credential != "" && secret.Token(q.Credential) == "" {
		q.Credential = t.credential
	}
	return b.names.Identify(r, &q)
}

func traitsOf(r *record.Record, t *target, leaked bool) (traits call.Traits) {
	if r.HeadersLogged {
		traits |= call.HeadersLogged
	}
	if r.Has(record.Sampled) {
		traits |= call.Sampled
	}
	if leaked {
		traits |= call.SecretLogged
	}
	if t.smallPage {
		traits |= call.SmallPage
	}
	if r.AccessLog {
		traits |= call.AccessLog
	} else if r.Has(record.Zone) {
		traits |= call.ProxyRefusal
	}
	return traits
}
