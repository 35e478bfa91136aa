package eml

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/jhillyerd/enmime/v2"
)

// filenameOf returns the name that a part has in either field, or "".
func (r *reading) filenameOf(p *enmime.Part) string {
	const what = "An attachment's name"
	if name := r.parameter(what, p.Header.Get("Content-Disposition"), "filename"); name != "" {
		return name
	}
	return r.parameter(what, p.Header.Get("Content-Type"), "name")
}

// parameter returns a parameter of a field, decoded. Package mime would lose a value in any
// character set but UTF-8, and every parameter of a field that breaks the grammar.
func (r *reading) parameter(what, field, name string) string {
	params := parametersOf(field)
	joined, isExtended := joinSections(params, name)
	if !isExtended {
		return r.decodeWords(what, cmp.Or(joined, params[name])) // RFC 2047 forbids it there, and most programs do it
	}
	var label string
	if parts := strings.SplitN(joined, "'", 3); len(parts) == 3 { // character set, language and value
		label = parts[0]
		joined = parts[2]
	}
	return r.decode(what, unescape(joined, '%'), label)
}

// joinSections returns a value in the forms of RFC 2231: extended, in numbered sections, or both.
// An extended one is returned with all of its sections percent-encoded.
func joinSections(params map[string]string, name string) (joined string, isExtended bool) {
	if value := params[name+"*"]; value != "" {
		return value, true
	}
	var plain, encoded strings.Builder
	for i := 0; ; i++ {
		key := name + "*" + strconv.Itoa(i)
		if value, found := params[key+"*"]; found {
			isExtended = true
			encoded.WriteString(value)
		} else if value, found := params[key]; found {
			plain.WriteString(value)
			encoded.WriteString(strings.NewReplacer("%", "%25", "'", "%27").Replace(value))
		} else if i > 0 { // some programs count from 1
			break
		}
	}
	if isExtended {
		return encoded.String(), true
	}
	return plain.String(), false
}

var (
	// parameterPattern matches a name and its value: quoted, or else all up to the next semicolon.
	parameterPattern = regexp.MustCompile(`[;\s]([\w*-]+)\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^;]*))`)

	// quotedPair leaves any other backslash alone, since Windows programs write paths with it.
	quotedPair = regexp.MustCompile(`\\(["\\])`)
)

// parametersOf returns the parameters of a field as they were written, by their names in lower case.
func parametersOf(field string) map[string]string {
	params := map[string]string{}
	for _, match := range parameterPattern.FindAllStringSubmatch(field, -1) {
		name := strings.ToLower(match[1])
		quoted := match[2]
		bare := match[3]
		if _, repeated := params[name]; !repeated {
			params[name] = quotedPair.ReplaceAllString(quoted, "$1") + strings.Trim(bare, "\" \t")
		}
	}
	return params
}

// baseName drops the folders before a name, as RFC 2183 section 2.3 asks. It keeps
// a slash that cannot be a path's, as in "Invoice 2025/03.pdf".
func baseName(name string) string {
	if !pathStart.MatchString(name) {
		return name
	}
	return name[strings.LastIndexAny(name, `/\`)+1:]
}

var pathStart = regexp.MustCompile(`^([A-Za-z]:|~)?[/\\]|(^|[/\\])\.\.?[/\\]`)
