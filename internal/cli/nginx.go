package cli

import (
	"io"
	"os"
	"path/filepath"

	"ratetop/parse/nginxconf"
)

// readNginx reads nginx's configuration, and says what the logs cannot show of it. With no path it returns nil.
func (a *app) readNginx(path string) (*nginxconf.Config, error) {
	if path == "" {
		return nil, nil
	}
	conf, err := nginxconf.Read(path, nginxconf.Files{Read: readCapped, Glob: filepath.Glob})
	if err != nil {
		return nil, err
	}
	for _, warning := range conf.Warnings {
		a.warn("%s", warning)
	}
	return conf, nil
}

func readCapped(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }() // it was only read
	return io.ReadAll(io.LimitReader(f, nginxconf.MaxBytes+1))
}
