package sources

import (
	"errors"
	"strings"
	"time"

	"ratetop/sources/pipeline"
)

// A Moment is a time as people give it. The zero value is no time.
type Moment struct {
	at    time.Time
	back  time.Duration
	daily bool // at is only a time of day
}

// ParseMoment reads a duration (15m, 2h, 3d), a time of day (14:05) or a timestamp. zone is for those that name none.
func ParseMoment(s string, zone *time.Location) (Moment, error) {
	text, scale := strings.TrimPrefix(s, "-"), time.Duration(1)
	if days, ok := strings.CutSuffix(text, "d"); ok {
		text, scale = days+"h", 24
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 && d < 100_000*time.Hour {
		return Moment{back: max(d*scale, 1)}, nil
	}
	for _, layout := range []string{"15:04", "15:04:05"} {
		if t, err := time.Parse(layout, s); err == nil {
			return Moment{at: time.Date(2000, 1, 1, t.Hour(), t.Minute(), t.Second(), 0, zone), daily: true}, nil
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(s, " ", "T", 1), zone); err == nil && t.Year() > 1970 && t.Year() < 2200 {
			return Moment{at: t}, nil
		}
	}
	return Moment{}, errors.New("want a duration (15m), a time of day (14:05) or a timestamp (2026-12-25T14:05:00+09:00)")
}

func (m Moment) relative() bool { return m.back > 0 || m.daily }

// before places the moment, given the end of the input. A time of day is the last such up to the end.
func (m Moment) before(end time.Time) time.Time {
	switch {
	case m.back > 0:
		return end.Add(-m.back)
	case m.daily:
		t := m.on(end)
		if t.After(end) {
			t = m.on(end.AddDate(0, 0, -1))
		}
		return t
	}
	return m.at
}

func (m Moment) on(day time.Time) time.Time {
	day = day.In(m.at.Location())
	return time.Date(day.Year(), day.Month(), day.Day(), m.at.Hour(), m.at.Minute(), m.at.Second(), 0, day.Location())
}

// span places Since and Until. An Until that is a time of day is the first such after Since, or is on the last day.
func (c *Config) span(first, end time.Time) (pipeline.Span, error) {
	since, until := c.Since.before(end), c.Until.before(end)
	switch {
	case !c.Until.daily:
	case since.IsZero():
		if until.Before(first) {
			until = c.Until.on(end)
		}
	default:
		until = c.Until.on(since)
		if until.Before(since) {
			until = c.Until.on(since.AddDate(0, 0, 1))
		}
	}
	if !until.IsZero() && until.Before(since) {
		return pipeline.Span{}, errors.New("--until is before --since")
	}
	return pipeline.Span{Since: since, Until: until}, nil
}
