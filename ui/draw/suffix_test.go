package draw

import (
	"strings"
	"testing"
)

func TestLongNamesLoseTheirSharedSuffixFirst(t *testing.T) {
	for names, want := range map[string]string{
		"moonshop.cafe24api.com harutea.cafe24api.com": "moonshop.caf… harutea.cafe…",
		"api.github.com mall":                          "api.github.c… mall",
		"orders-production stock-production":           "orders-produ… stock-produc…",
		"customer-number-0017 customer-number-0018":    "cust…ber-0017 cust…ber-0018",
		"customer-number-17.shop.com b.shop.com":       "cust…umber-17 b.shop.com",
	} {
		var rows [][]Line
		for name := range strings.FieldsSeq(names) {
			rows = append(rows, []Line{Plain.Text(name)})
		}
		var got []string
		for _, line := range Grid([]Column{{Least: 12, Path: true}}, rows, 13) {
			got = append(got, strings.TrimSpace(line.String()))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %q, want %s", names, got, want)
		}
	}
}
