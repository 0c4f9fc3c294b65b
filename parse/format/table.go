package format

import (
	"encoding/csv"
	"slices"
	"strings"
	"time"

	"ratetop/parse/amount"
	"ratetop/parse/record"
	"ratetop/parse/secret"
)

// A Table is the columns that a header row gave: of CSV, TSV or W3C.
type Table struct {
	header    string
	columns   []record.Role
	separator byte
	w3c       bool
}

// FieldsDirective starts the header of a W3C log. It can come again, with other columns, anywhere in a file.
const FieldsDirective = "#Fields:"

// Header returns the table that a line is the header of, or nil.
func Header(line string, fields *record.Resolver) *Table {
	if names, ok := strings.CutPrefix(line, FieldsDirective); ok {
		return newTable(line, strings.Fields(names), ' ', fields)
	}
	if len(line) > 8<<10 || strings.ContainsAny(line, "{=") {
		return nil
	}
	for _, separator := range []byte{'\t', ',', ';'} {
		t := newTable(line, cells(nil, line, separator), separator, fields)
		known, telling := 0, false
		for _, c := range t.columns {
			if c.Field != record.None {
				known++
			}
			telling = telling || c.Field == record.Status || c.Field == record.Code || c.Field == record.Message
		}
		if known >= 2 && telling {
			return t
		}
	}
	return nil
}

func newTable(header string, names []string, separator byte, fields *record.Resolver) *Table {
	t := &Table{header: strings.Clone(header), separator: separator, w3c: separator == ' '}
	for _, name := range names {
		role := fields.Resolve([]string{name})
		if role.Field == record.None && !role.Chosen && secret.Named(name) { // a row does not repeat its columns' names
			role = fields.Resolve([]string{"secret"})
		}
		t.columns = append(t.columns, role)
	}
	return t
}

// Quoted reports whether a row can hold quoted line breaks.
func (t *Table) Quoted() bool { return t != nil && !t.w3c && t.separator != '\t' }

func cells(list []string, line string, separator byte) []string {
	if !strings.Contains(line, `"`) || separator == ' ' {
		return slices.AppendSeq(list, strings.SplitSeq(line, string(separator)))
	}
	r := csv.NewReader(strings.NewReader(line))
	r.Comma, r.LazyQuotes = rune(separator), true
	list, _ = r.Read() // a row that cannot be read has no cells, and is counted as malformed
	return list
}

func (s *Scanner) row(line string) bool {
	if strings.HasPrefix(line, FieldsDirective) {
		s.Table = Header(line, s.paths.fields)
		return true
	}
	t := s.Table
	if t == nil || s.depth > 0 {
		return false
	}
	separator := t.separator
	if t.w3c && strings.Contains(line, "\t") { // CloudFront
		separator = '\t'
	}
	if line == t.header || t.w3c && line[0] == '#' || strings.Trim(line, string(separator)+` "`) == "" {
		return true
	}
	s.words = cells(s.words[:0], strings.TrimRight(line, " "), separator)
	if n := len(s.words); n < len(t.columns) || strings.Join(s.words[len(t.columns):], "") != "" {
		if n == 1 || t.w3c && !isDigit(line[0]) {
			return false
		}
		// A spreadsheet leaves out empty cells at the end of a row, but never the status.
		if n > len(t.columns) || t.w3c || !slices.ContainsFunc(t.columns[:n], func(c record.Role) bool { return c.Field == record.Status }) {
			return s.malformed("wrong number of columns")
		}
	}
	for i, cell := range s.words[:min(len(s.words), len(t.columns))] {
		role, cell := t.columns[i], strings.TrimSpace(cell)
		switch {
		case role.Field != record.Duration:
		case t.w3c && strings.Contains(cell, "."):
			role.Unit = time.Second
		case t.w3c:
			role.Unit = time.Millisecond
		case separator == ';' && amount.TwoWays(cell, ','): // spreadsheets separate so where the comma is decimal
			cell = strings.Replace(cell, ",", ".", 1)
		}
		s.rec.Set(&role, cell)
	}
	s.name = "csv"
	if t.w3c {
		s.name, s.rec.UTC, s.rec.AccessLog = "w3c", true, true
	}
	if !s.rec.Has(record.Status) && s.rec.Has(record.Message) {
		s.rec.Put(record.Prefix, line)
	}
	s.structured(line)
	return true
}
