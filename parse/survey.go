package parse

import (
	"cmp"
	"slices"

	"ratetop/model/snapshot"
	"ratetop/parse/format"
	"ratetop/parse/record"
	"ratetop/parse/survey"
)

// takeAndSurvey is take for Options.Survey.
func (w *Worker) takeAndSurvey(r *record.Record, m *format.Mention) {
	if m.Kind == format.Response && !r.Has(record.Event) {
		w.block.survey.See(format.Words(r, m.Text), r.Secrets)
		if !r.Has(record.Job) {
			w.block.survey.SeeFields(m.Text)
		}
		w.block.namedLogger = w.block.namedLogger || r.Has(record.Logger)
	}
	w.take(r, m)
}

// describeSurvey fills in the source's tags, and the flags that would read more of it.
func (a *Assembler) describeSurvey(s *snapshot.Source) {
	lacks := func(field string) bool { return a.total.fields[slices.Index(fieldNames[:], field)] == 0 }
	s.Tags = a.total.survey.Tags()
	s.Guess = a.total.survey.Guess(survey.Lacks{Job: !a.total.namedJob, Key: lacks("key"), Limit: lacks("limit headers")}, a.parser.custom.UsesTag)
	if a.origin != nil && s.Guess.JobField == "" && lacks("job") && !a.total.namedLogger {
		s.Guess.Job = cmp.Or(a.origin.Job, a.origin.fallbackJob)
	}
}
