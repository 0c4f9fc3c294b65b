package assemble

import (
	"testing"

	"github.com/cespare/xxhash/v2"

	"ratetop/parse/record"
)

func TestAHostIsTheSameHoweverItsURLIsWritten(t *testing.T) {
	for _, url := range []string{"https://api-2.example", "https://api-2.example/a@b", "https://API-2.example/a",
		"https://api-2.example:8443/a", "https://api-2.example?next=/a@b", "https://user:word@api-2.example/a"} {
		var r record.Record
		r.Put(record.URL, url)
		if hostOf(&r) != xxhash.Sum64String("api-2.example") {
			t.Errorf("%s has another host", url)
		}
	}
}
