package record

import "strings"

// Wrap turns the record into the wrapper of the line in its message: whatever that line says will win.
func (r *Record) Wrap() {
	if r.Has(Time) && !r.Has(Day) {
		r.Put(OuterTime, r.values[Time])
		r.Drop(Time)
	}
	r.Drop(Message)
	r.Drop(Error)
	for f, rank := range r.ranks {
		if rank < mapped {
			r.ranks[f] = min(rank, outer)
		}
	}
}

// Copy makes r equal to other, sharing its strings but not its lists.
func (r *Record) Copy(other *Record) {
	headers, secrets := append(r.Headers[:0], other.Headers...), append(r.Secrets[:0], other.Secrets...)
	*r = *other
	r.Headers, r.Secrets = headers, secrets
}

// maxBody caps the text that the lines of one exchange add up to.
const maxBody = 16 << 10

// Absorb takes from another line of the same exchange what r lacks, as copies that outlive that line.
func (r *Record) Absorb(other *Record) {
	for f, rank := range other.ranks {
		value := other.values[f]
		switch f := Field(f); {
		case rank == 0, f == Prefix:
		case f == Body || f == Message || f == Error:
			if text := r.Get(Body); len(text) < maxBody {
				r.Put(Body, text+"\n"+value[:min(len(value), maxBody)])
			}
		case !r.Has(f), f == URL && !strings.Contains(r.values[f], "://") && strings.Contains(value, "://"):
			r.ranks[f], r.values[f] = rank, strings.Clone(value)
			if f == Duration {
				r.Unit = other.Unit
			}
		}
	}
	for _, h := range other.Headers {
		r.list(&Role{Field: Header, Header: h.Kind}, strings.Clone(h.Value))
	}
	for _, s := range other.Secrets {
		r.list(&Role{Field: Secret}, strings.Clone(s))
	}
	r.HeadersLogged, r.AccessLog = r.HeadersLogged || other.HeadersLogged, r.AccessLog || other.AccessLog
}
