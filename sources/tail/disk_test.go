package tail

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestACallThatBlocksHoldsUpOnlyItsOwnPath(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, mount := &disk{blocked: map[string]map[string]int{}}, make(chan struct{})
		hang := func() (int, error) { <-mount; return 1, nil }
		answer := func() (int, error) { return 1, nil }
		expect := func(path string, call func() (int, error), want error, wait time.Duration) {
			t.Helper()
			began := time.Now()
			if _, err := ask(d, path, call); !errors.Is(err, want) || time.Since(began) != wait {
				t.Errorf("%s: %v after %v, want %v after %v", path, err, time.Since(began), want, wait)
			}
		}
		expect("/mount/0", hang, errBlocked, patience)
		expect("/mount/0", hang, errBlocked, 0)
		expect("/mount/other", answer, nil, 0)
		for i := 1; i < maxBlocked; i++ {
			expect(fmt.Sprint("/mount/", i), hang, errBlocked, patience)
		}
		expect("/mount/other", hang, errBlocked, 0)
		expect("/local/0", answer, nil, 0)
		close(mount)
		synctest.Wait()
		expect("/mount/0", answer, nil, 0)
	})
}
