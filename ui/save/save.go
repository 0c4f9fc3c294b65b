// Package save writes postmortems to files.
package save

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Files saves to the working directory.
type Files struct{}

// Save writes name.html and name.md, and numbers the name if either is taken. It returns the name it used.
func (Files) Save(name string, html, markdown []byte) (string, error) {
	numbered := name
	for n := 2; ; n++ {
		err := create(numbered+".html", html)
		if err == nil {
			err = create(numbered+".md", markdown)
			if err != nil {
				_ = os.Remove(numbered + ".html") // the error to tell is the first
			}
		}
		if !errors.Is(err, fs.ErrExist) {
			return numbered, err
		}
		numbered = fmt.Sprintf("%s-%d", name, n)
	}
}

func create(name string, content []byte) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Close())
}
