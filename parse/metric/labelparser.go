package metric

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/common/expfmt"
	prom "github.com/prometheus/common/model"
)

// maxLabels caps the labels of a series.
const maxLabels = 128

// A labelParser reads the labels of a series. They last until the next call.
type labelParser struct {
	text   *expfmt.TextParser
	labels []label
}

func (p *labelParser) parse(series string) ([]label, bool) {
	ok := p.split(series) || p.decode(series)
	return p.labels, ok && len(p.labels) <= maxLabels
}

// decode has expfmt read the series.
func (p *labelParser) decode(series string) bool {
	if p.text == nil {
		p.text = new(expfmt.NewTextParser(prom.UTF8Validation))
	}
	families, err := p.text.TextToMetricFamilies(strings.NewReader(series + " 0\n"))
	p.labels = p.labels[:0]
	for _, f := range families {
		for _, m := range f.GetMetric() {
			for _, l := range m.GetLabel() {
				p.labels = append(p.labels, label{l.GetName(), l.GetValue()})
			}
		}
	}
	return err == nil && len(families) == 1
}

// split is a shortcut for decode, for a series with no escape, quoted name or space between its labels. A first
// page takes up to 2.5 times as long without it.
func (p *labelParser) split(series string) bool {
	name, rest, _ := strings.Cut(series, "{")
	if !prom.LegacyValidation.IsValidMetricName(name) || strings.ContainsAny(rest, "\\\n") || !utf8.ValidString(rest) {
		return false
	}
	for p.labels = p.labels[:0]; rest != "}" && len(p.labels) < maxLabels; {
		var l label
		var closed bool
		l.name, rest, _ = strings.Cut(rest, `="`)
		l.value, rest, closed = strings.Cut(rest, `"`)
		if !closed || !prom.LegacyValidation.IsValidLabelName(l.name) || l.name == prom.MetricNameLabel ||
			slices.ContainsFunc(p.labels, func(other label) bool { return other.name == l.name }) {
			return false
		}
		p.labels = append(p.labels, l)
		if after, more := strings.CutPrefix(rest, ","); more {
			rest = after
		} else if rest != "}" {
			return false
		}
	}
	return rest == "}"
}
