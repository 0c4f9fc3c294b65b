//go:build unix

package main

import (
	"fmt"
	"strings"
)

// exports measures the same calls as JSON lines and as log stores export them. A million lines are about 200 MB.
func (b *bench) exports() {
	cells := func(i int) (at int64, key, url, id string) {
		key = fmt.Sprint("mall", i%200)
		url = fmt.Sprintf("https://%s.cafe24api.com/api/v2/admin/orders/%d?embed=items", key, i)
		return 1_790_000_000_000 + 10*int64(i), key, url, fmt.Sprintf("%016x", uint64(i)*0x9e3779b97f4a7c15)
	}
	object := func(i int) string {
		at, key, url, id := cells(i)
		return fmt.Sprintf(`{"time":%d,"job":"sync","key":%q,"method":"GET","url":%q,"status":200,"duration_ms":%d,"request_id":%q}`, at, key, url, i%90, id)
	}
	plain := b.writeLines("export.jsonl", b.lines, object)
	for _, e := range []struct {
		name, start, separator, end string
		record                      func(i int) string
	}{
		{"one JSON document", `{"hits":{"hits":[`, ",", "]}}", func(i int) string { return `{"_source":` + object(i) + "}" }},
		{"lines quoted in a document", `{"events":[`, ",", "]}", func(i int) string {
			at, _, _, _ := cells(i)
			return fmt.Sprintf(`{"timestamp":%d,"message":%q}`, at, object(i))
		}},
		{"CSV", "time,job,key,method,url,status,duration_ms,request_id\n", "", "", func(i int) string {
			at, key, url, id := cells(i)
			return fmt.Sprintf(`%d,"sync",%q,"GET",%q,200,%d,%q`, at, key, url, i%90, id)
		}},
		{"lines quoted in CSV", "stream,message\n", "", "", func(i int) string { return `a,"` + strings.ReplaceAll(object(i), `"`, `""`) + `"` }},
	} {
		path := b.writeLines("export", b.lines+1, func(i int) string {
			switch i {
			case 0:
				return e.start + e.record(i)
			case b.lines:
				return e.end
			}
			return e.separator + e.record(i)
		})
		t := inTurn(b.runs, b.report(path), b.report(plain))
		row(e.name+" ÷ JSON lines, CPU", fmt.Sprintf("%.2f", t[0].cpu/t[1].cpu), "2", "",
			fmt.Sprintf("%.2f s and %.2f s; %.0f MB and %.0f MB at the peak", t[0].cpu, t[1].cpu, t[0].megabytes, t[1].megabytes))
	}
}
