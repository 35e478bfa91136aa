package eml

import "strings"

// unflow joins the lines that a sender wrapped, RFC 3676. With deletesSpace, the
// space at the end of such a line was added to wrap it, and is not part of the text.
func unflow(text string, deletesSpace bool) string {
	var out strings.Builder
	isOpen := false // the line before goes on in this one
	lastDepth := 0
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		content := strings.TrimLeft(line, ">")
		depth := len(line) - len(content)
		content = strings.TrimPrefix(content, " ") // stuffed, section 4.4
		isSignature := content == "-- "            // section 4.3

		if isOpen && (depth != lastDepth || isSignature) { // section 4.5
			out.WriteByte('\n')
			isOpen = false
		}
		if !isOpen {
			out.WriteString(quoteMarks(depth, content))
		}
		isOpen = strings.HasSuffix(content, " ") && !isSignature
		lastDepth = depth
		if isOpen && deletesSpace {
			content = strings.TrimSuffix(content, " ")
		}
		out.WriteString(content)
		if !isOpen {
			out.WriteByte('\n')
		}
	}
	return out.String()
}

func quoteMarks(depth int, content string) string {
	marks := strings.Repeat(">", depth)
	if depth > 0 && content != "" {
		marks += " "
	}
	return marks
}
