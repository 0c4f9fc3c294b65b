package sources

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ratetop/model"
	"ratetop/sources/internal/remote"
)

func (s *Session) open() error {
	for _, text := range s.cfg.Sources {
		spec, err := parseSpec(text)
		if err != nil {
			return err
		}
		switch spec.kind {
		case aURL:
			s.link(func(o remote.Options) (remote.Source, error) { return remote.Scrape(spec.target, spec.job, o) })
		case aPipe:
			err = s.openPipe(spec)
		default:
			err = s.openFiles(spec)
		}
		if err != nil {
			return err
		}
	}
	s.linkSavedScrapes()
	s.passArchivesOfOpenFiles()
	for _, url := range s.cfg.Prometheus {
		s.link(func(o remote.Options) (remote.Source, error) { return remote.Prometheus(url, o) })
	}
	if url := s.cfg.VictoriaLogs; url != "" {
		s.link(func(o remote.Options) (remote.Source, error) { return remote.VictoriaLogs(url, s.cfg.Query, o) })
	}
	if s.cfg.Demo {
		s.openDemo()
	}
	for _, l := range s.remotes { // so that a bad URL or HTTP configuration is refused before the screen is taken over
		if _, err := l.make(s.remoteOptions()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) openFiles(spec spec) error {
	s.specs = append(s.specs, spec)
	if spec.kind == aDirectory {
		if _, err := os.ReadDir(spec.target); err != nil {
			return cannotRead(spec.target, err)
		}
	}
	for _, path := range spec.paths() {
		if len(s.files) == maxFiles {
			return fmt.Errorf("more than %d files: narrow the pattern", maxFiles)
		}
		src := s.newSource(path, model.FileSource, spec.job)
		f, err := s.openFile(path, src)
		switch {
		case err != nil && (spec.kind == aFile || !s.cfg.Follow):
			return cannotRead(path, err)
		case err != nil: // the follower shows it, and tries again
		case slices.ContainsFunc(s.files, func(other *file) bool { return os.SameFile(f.info, other.info) }):
			f.close()
		default:
			s.files, s.sources = append(s.files, f), append(s.sources, src)
		}
	}
	return nil
}

// passArchivesOfOpenFiles marks app.log.1.gz where app.log.1 is there too, as it is during compression or after gzip -k.
func (s *Session) passArchivesOfOpenFiles() {
	byPath := map[string]*file{}
	for _, f := range s.files {
		byPath[f.path] = f
	}
	for _, f := range s.files {
		plain := byPath[strings.TrimSuffix(f.path, filepath.Ext(f.path))]
		if f.shape.compressed && !f.shape.scrape && plain != nil && plain != f && len(f.head) > 0 && bytes.HasPrefix(plain.head, f.head) {
			f.duplicate, f.source.state = true, model.SourceEnded
			f.source.note("not read: it is a copy of " + plain.source.name)
		}
	}
}

// spool copies a pipe to a file, for when its end must be known before it is read.
func (s *Session) spool(p *pipe) error {
	tmp, err := os.CreateTemp("", "ratetop-*")
	if err != nil {
		return err
	}
	s.spooled = append(s.spooled, tmp.Name())
	copied, from := make(chan error, 1), p.from
	go func() { // reading a pipe can block for ever
		_, err := io.Copy(tmp, from)
		copied <- err
	}()
	select {
	case err = <-copied:
	case <-s.crew.ctx.Done():
		err = context.Cause(s.crew.ctx)
	}
	if err = errors.Join(err, tmp.Close()); err != nil {
		return cannotRead(p.source.name, err)
	}
	f, err := s.openFile(tmp.Name(), p.source)
	if err == nil {
		s.files = append(s.files, f)
	}
	return err
}
