package ui

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"ratetop/model/message"
	"ratetop/model/snapshot"
	"ratetop/ui/draw"
	"ratetop/ui/report"
	"ratetop/ui/save"
)

// copySummary uses OSC 52, which reaches the clipboard of the machine that the terminal is on.
func (a *app) copySummary() tea.Cmd {
	shown := *a.scene.Snapshot
	shown.Simulated, shown.Notices = a.scene.present.Simulated, a.scene.present.Notices
	k := a.focus()
	if k != nil {
		k = findKey(&shown, k.KeyID)
	}
	a.say(draw.Good, "Copied a summary, if the terminal lets programs set the clipboard.")
	return a.emit(ansi.SetSystemClipboard(report.Summary(report.Report{Snapshot: &shown, Lang: a.scene.Lang, Zone: a.scene.zone}, k)))
}

// whatIfPatience is how long a postmortem waits for its what-if before doing without.
const whatIfPatience = 10 * time.Second

// save writes up the whole input, with a what-if for the selected key, or else the first that was refused.
func (a *app) save() tea.Cmd {
	if a.saving.working() {
		return nil
	}
	r := report.Report{Snapshot: a.scene.present, Zone: a.scene.zone, Lang: a.scene.Lang, RawLines: a.opts.RawLines}
	keys := slices.Concat([]*snapshot.Key{a.focus()}, r.Keys)
	var span *replay
	if i := slices.IndexFunc(keys, func(k *snapshot.Key) bool { return k != nil && k.Throttled > 0 && fromLog(k) }); i >= 0 {
		span = new(replayAt(&a.scene, keys[i]))
	}
	name := "ratetop-postmortem-" + a.wall().In(r.Zone).Format("20060102-150405")
	return start(a.ctx, &a.saving, func(ctx context.Context) (string, error) {
		if span != nil {
			ctx, cancel := context.WithTimeout(ctx, whatIfPatience)
			defer cancel()
			if w, err := span.run(ctx, a.feed); err == nil {
				w.Caveats = append(slices.Clip(w.Caveats),
					message.New("The replay covers %s, %s.", message.Name(r.Key(span.key)), message.Name(r.Span(span.from, span.to, r.Zone))))
				r.WhatIf = &w
			}
		}
		return a.opts.savePostmortem(name, r)
	}, func(name string, err error) {
		if err != nil {
			a.leaving = false
			a.say(draw.Bad, "Not saved: %s", err.Error())
		} else {
			a.say(draw.Good, "Saved %s.html and .md", name)
		}
	})
}

func (o Options) savePostmortem(name string, r report.Report) (string, error) {
	var html, markdown bytes.Buffer
	if err := errors.Join(report.Write(&html, report.HTML, r), report.Write(&markdown, report.Markdown, r)); err != nil {
		return "", err
	}
	return cmp.Or[Saver](o.Saver, save.Files{}).Save(name, html.Bytes(), markdown.Bytes())
}
