package watch

import (
	"time"
)

// A Kind is what an event tells.
type Kind string

// The kinds of event.
const (
	Incident      Kind = "incident"
	Recovered     Kind = "recovered"
	Quota         Kind = "quota"
	SourceSilent  Kind = "source-silent"
	SourceFailing Kind = "source-failing"
	SourceBack    Kind = "source-back"
	Dropped       Kind = "dropped"
)

// An Event is one message, with the fields of docs/json.md. What is unknown or does not apply is left out.
type Event struct {
	Time     time.Time `json:"time"`
	Kind     Kind      `json:"event"`
	Severity string    `json:"severity"`
	Text     string    `json:"text"`

	Rule     string   `json:"rule,omitempty"`
	Provider string   `json:"provider,omitempty"`
	Limit    string   `json:"limit,omitempty"`
	Keys     []string `json:"keys,omitempty"`
	Jobs     []string `json:"jobs,omitempty"`
	Sources  []string `json:"sources,omitempty"`

	Since     time.Time `json:"since,omitzero"`
	ResumeAt  time.Time `json:"resume_at,omitzero"`
	FullAt    time.Time `json:"full_at,omitzero"`
	Seconds   *float64  `json:"duration_s,omitempty"`
	Failed    int64     `json:"failed,omitempty"`
	Lost      *int64    `json:"lost,omitempty"`
	Unretried int64     `json:"unretried,omitempty"`
	AtLeast   bool      `json:"at_least,omitempty"`
	Dropped   int       `json:"dropped,omitempty"`
}
