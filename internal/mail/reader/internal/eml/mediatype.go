package eml

import (
	"regexp"
	"strings"

	"github.com/jhillyerd/enmime/v2"
	"github.com/jhillyerd/enmime/v2/mediatype"
)

// untouched stands for "text/" while enmime parses, which would otherwise guess
// at a part's character set, slowly, and transcode an attachment.
const untouched = "x-untouched-text/"

// nameCharset is that of RFC 2231 section 4. Package mime drops a name in any but UTF-8.
var nameCharset = regexp.MustCompile(`(?i)(name\*(?:0\*)?=\s*"?)[\w-]+'`)

// parseMediaType reads Content-Type and Content-Disposition for enmime. It never fails, since the part would be lost.
func parseMediaType(field string) (kind string, params map[string]string, invalid []string, _ error) {
	if field == "" {
		return "", nil, nil, nil
	}
	if strings.Contains(field, "*=") { // so that the part counts as named; filenameOf decodes the name
		field = nameCharset.ReplaceAllString(field, "${1}utf-8'")
	}
	kind, params, invalid, err := mediatype.Parse(field)
	if err != nil {
		kind, _, _ = strings.Cut(strings.ToLower(field), ";")
	}
	kind = strings.TrimSpace(kind)
	if !strings.HasPrefix(kind, "multipart/") {
		delete(params, "boundary")
	}
	if subtype, isText := strings.CutPrefix(kind, "text/"); isText {
		kind = untouched + subtype
	}
	return kind, params, invalid, nil
}

func typeOf(p *enmime.Part) string {
	if !strings.Contains(p.ContentType, "/") {
		return "text/plain" // RFC 2045 section 5.2
	}
	return strings.Replace(p.ContentType, untouched, "text/", 1)
}
