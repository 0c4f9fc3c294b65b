package limit

import (
	"ratetop/model/call"
	"ratetop/model/message"
)

// Learning says what was learned of the key's limits, or why nothing was.
func (s *Set) Learning(why call.Unlearned, throttled int64) (told message.Text) {
	for _, l := range s.Limits {
		switch {
		case l.Learned == nil:
		case told.Template == "":
			told = message.New("It behaves like %s", l.learnedWords())
		default:
			told = message.New("%s It also behaves like %s", told, l.learnedWords())
		}
	}
	if told.Template != "" || s.Unexplained() == 0 {
		return told
	}
	if l := s.Suspect(); l != nil {
		return message.New("The %s limit may be the cause, and the logs cannot count it.", message.Known(l.Name))
	}
	switch why {
	case call.TooFewRefusals:
		if throttled > s.Refusals { // live calls wait a moment for their turn
			return message.New("No limit is learned yet: that takes 10 refusals or more, and a few seconds.")
		}
		return message.New("No limit was learned: that takes 10 refusals or more, close together in the log.")
	case call.TooFewAccepted:
		return message.New("No limit was learned: the log has too few accepted calls. Log those too, not errors only.")
	case call.TooFewSpells:
		return message.New("No limit was learned: the refusals came in one or two spells, and one overload looks just like one long window.")
	case call.NoFit:
		return message.New("No limit fits the refusals: callers outside the log may share the key, or the refusals do not depend on the rate.")
	case call.NoTimeToFit:
		return message.New("No limit was learned: other keys used up the time for fits. Narrow the input to this key.")
	case call.NoReason:
	}
	return told
}

func (l *Limit) learnedWords() message.Text {
	size, fit := message.New("%s", message.Number(l.Capacity)), l.Learned
	if fit.AtLeast {
		size = message.New("at least %s", size)
	}
	var shape message.Text
	switch rate := message.Rate(call.Rate(l.Limit)); {
	case l.Window == 0:
		shape = message.New("a limit of %s calls in flight", size)
	case l.bucket:
		shape = message.New("a bucket of %s that drains %s a second", size, rate)
	default:
		shape = message.New("a %s window of %s calls in %s, or %s a second", message.Word(l.Algorithm), size, message.Duration(l.Window), rate)
	}
	if least, most := message.Rate(fit.RateRange[0]), message.Rate(fit.RateRange[1]); least.String() != most.String() {
		shape = message.New("%s (%s to %s)", shape, least, most)
	}
	if l.RefusesWith != 0 {
		shape = message.New("%s and refuses with %s", shape, message.Int(l.RefusesWith))
	}
	told := message.New("%s; that explains %s of %s.", shape, message.Int(fit.Explained), message.Count(fit.Refusals, "refusal"))
	if len(fit.AlsoFits) > 0 {
		var others message.List
		for _, other := range fit.AlsoFits {
			others = append(others, message.New("%s", message.Word(other)))
		}
		told = message.New("%s As good a fit: %s. This one is the safest.", told, others)
	}
	switch {
	case fit.Borrowed:
		return message.New("%s Confidence is low: it is taken from another key of the host.", told)
	case !fit.Confident:
		return message.New("%s Confidence is low.", told)
	}
	return told
}
