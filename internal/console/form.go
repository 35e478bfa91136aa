package console

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"ambit/internal/access"
	"ambit/internal/fault"
)

// A form is what a page's fields hold: what was typed, or else the page's own values.
type form struct {
	Problem string // with what was typed, if there was one

	values      url.Values
	faultyField string // that the problem is about, if it is about one
	keepsTyped  bool   // the page is being shown again, with what was sent
}

// fill gives the fields their first values, unless the page is being shown again.
func (f *form) fill(values url.Values) {
	if !f.keepsTyped {
		f.values = values
	}
}

// Get returns a field as it was typed.
func (f *form) Get(name string) string { return f.values.Get(name) }

func (f *form) has(name string) bool { return f.values.Has(name) }

// text returns a field without the space around it.
func (f *form) text(name string) string { return strings.TrimSpace(f.Get(name)) }

// ifSent is [form.text], but returns nil if the form has no such field.
func (f *form) ifSent(name string) *string {
	if !f.has(name) {
		return nil
	}
	return new(f.text(name))
}

// lines returns a field of several lines, without the carriage returns that browsers add.
func (f *form) lines(name string) string { return strings.ReplaceAll(f.Get(name), "\r\n", "\n") }

// list returns the items that were typed between commas, semicolons or spaces. It never returns nil.
func (f *form) list(name string) []string {
	isSeparator := func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }
	return append([]string{}, strings.FieldsFunc(f.Get(name), isSeparator)...)
}

// ticked returns the values of the boxes that were ticked, between commas.
func (f *form) ticked(name string) string { return strings.Join(f.values[name], ",") }

// patterns reads a field that lists addresses and wildcards.
func (f *form) patterns(name string) (access.Patterns, error) {
	patterns, err := access.ParsePatterns(strings.Join(f.list(name), ","))
	return patterns, fault.InField(name, err)
}

// A control is one field, as the templates draw it.
type control struct {
	Name, Label, Kind, Hint string
	Value, Problem          string
	Checked                 bool
	Options                 []string
}

// Input returns a field for text, of a kind such as "email". A password is never sent back.
func (f *form) Input(kind, name, label, hint string) control {
	c := control{Name: name, Label: label, Kind: kind, Hint: hint, Value: f.Get(name), Problem: f.Fault(name)}
	if strings.HasSuffix(kind, "password") {
		c.Value = ""
	}
	return c
}

// Select returns a field for one of some names.
func (f *form) Select(name, label string, options []string) control {
	return control{Name: name, Label: label, Value: f.Get(name), Problem: f.Fault(name), Options: options}
}

// Choice returns a "radio" or a "checkbox".
func (f *form) Choice(kind, name, value, label, hint string) control {
	return control{Name: name, Label: label, Kind: kind, Hint: hint, Value: value, Checked: slices.Contains(f.values[name], value)}
}

// Fault returns what is wrong with a field, if anything is.
func (f *form) Fault(name string) string {
	if f.faultyField != name {
		return ""
	}
	return f.Problem
}

// tick returns the value of a box that is ticked or not.
func tick(on bool) []string {
	if on {
		return []string{"yes"}
	}
	return nil
}
