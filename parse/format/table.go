package format

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"ratetop/parse/amount"
	"ratetop/parse/record"
	"ratetop/parse/secret"
	"ratetop/parse/view"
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

// guessedRank is below that of any column that is known by its name.
const guessedRank = 2

// plainHeader matches names that a program joined: no space follows a separator, as it would in a sentence.
var plainHeader = regexp.MustCompile(`^(?:"?[\pL@_][\pL\d@_.()\[\]-]*(?: [\pL()\[\]]+){0,2}"?(?:[,;\t]|$))+$`)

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
		known, telling, timed := 0, false, false
		for _, c := range t.columns {
			if c.Field != record.None {
				known++
			}
			telling = telling || c.Field == record.Status || c.Field == record.Code || c.Field == record.Message
			timed = timed || c.Field == record.Time || c.Field == record.Day
		}
		isWide := len(t.columns) > 2 || len(t.columns) == 2 && separator != '\t' // a tab also stands between a name and its value
		isLoneMessage := separator == ',' && strings.EqualFold(strings.Trim(line, `"@`), "message")
		if known >= 2 && telling || isLoneMessage || (timed || telling) && isWide && plainHeader.MatchString(line) {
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

// cells splits a row. encoding/csv would take a reader and a buffer for each, which costs more than all the rest.
func cells(list []string, line string, separator byte) []string {
	for {
		var cell string
		var end int
		if separator != ' ' && strings.HasPrefix(line, `"`) {
			cell, end = quotedCell(line, separator)
		} else if end = strings.IndexByte(line, separator); end >= 0 {
			cell = line[:end]
		} else {
			cell, end = line, len(line)
		}
		list = append(list, cell)
		if end == len(line) {
			return list
		}
		line = line[end+1:]
	}
}

// quotedCell returns the text of the cell that starts a line, and where it ends. A stray quote in it is text.
func quotedCell(line string, separator byte) (cell string, end int) {
	var text []byte // only for a cell with a doubled quote
	start := 1
	for end = 1; end < len(line); end++ {
		if line[end] != '"' {
			continue
		}
		if end+1 == len(line) || line[end+1] == separator {
			break
		}
		if line[end+1] == '"' {
			end++
			text = append(slices.Grow(text, len(line)-start), line[start:end]...)
			start = end + 1
		}
	}
	cell = line[start:end]
	if text != nil {
		cell = view.String(append(text, cell...))
	}
	return cell, min(end+1, len(line))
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
	unnamed := "" // the longest cell of a column that means nothing
	for i, cell := range s.words[:min(len(s.words), len(t.columns))] {
		role, cell := t.columns[i], strings.TrimSpace(cell)
		switch {
		case role.Field == record.Day && len(cell) >= len(time.DateTime) && !strings.HasSuffix(cell, " GMT"):
			role.Field, role.Rank = record.Time, guessedRank
		case role.Field == record.Message && !strings.ContainsAny(cell, " {") && !role.Loose: // a log's name, or a line's number
			role.Rank = guessedRank
		case role.Field != record.Duration:
		case t.w3c && strings.Contains(cell, "."):
			role.Unit = time.Second
		case t.w3c:
			role.Unit = time.Millisecond
		case separator == ';' && amount.TwoWays(cell, ','): // spreadsheets separate so where the comma is decimal
			cell = strings.Replace(cell, ",", ".", 1)
		}
		if role.Field == record.None && len(cell) > len(unnamed) && strings.ContainsAny(cell, " {") {
			unnamed = cell
		}
		s.rec.Set(&role, cell)
	}
	if !t.w3c && !s.rec.Has(record.Status) && !s.rec.Has(record.Code) && s.holdsLine(unnamed) {
		s.rec.Put(record.Message, unnamed)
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

// holdsLine says whether a cell is more likely the logged line than the row's message is.
func (s *Scanner) holdsLine(cell string) bool {
	return cell != "" && (!s.rec.Has(record.Message) || s.evidence(s.rec.Get(record.Message)) == 0 && s.evidence(cell) > 0)
}
