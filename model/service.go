package model

// A service is a provider, or a host of none that is known, over all its keys.
type service struct {
	name        string
	unavailable int64 // 503s in a row
	cases       []*dossier
	crowd       []refusedKey // keys lately refused with room to spare, oldest first
}

type refusedKey struct {
	key *key
	at  Instant
}

// noteService counts the step against its provider. Only the key is remembered: no job is to blame.
func (s *step) noteService(n int64) *dossier {
	d := open(&s.key.service.cases, s.rule)
	d.add(s, nil, n)
	d.name(s.key.Name)
	return d
}

func (e *Engine) judgeService(p *service) []Finding {
	if len(p.cases) == 0 {
		return nil
	}
	return e.judge(p.cases, &subject{service: p, opts: &e.opts})
}
