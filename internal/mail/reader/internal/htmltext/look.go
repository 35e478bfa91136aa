package htmltext

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mazznoer/csscolorparser"
	"golang.org/x/net/html"
)

// properties are those that can hide text.
var properties = []string{
	"display", "visibility", "opacity", "overflow", "font-size", "color", "background", "background-image",
	"height", "max-height", "width", "max-width", "left", "top", "right", "text-indent", "margin-left", "margin-top", "clip", "transform",
}

var synonyms = map[string]string{"background-color": "background", "overflow-x": "overflow", "overflow-y": "overflow", "font": "font-size"}

// A look is how an element appears, as far as that decides whether its text is seen.
type look struct {
	gone      bool // it and all within it are hidden, whatever they say
	collapsed bool // it has no width or no height

	// These are inherited, and an element within may undo them.
	invisible, tiny bool
	color, backdrop *csscolorparser.Color // nil for the default: black on white
	onPicture       bool                  // so the color behind the text is not known
}

// within returns the look of an element whose parent has l.
func (l look) within(n *html.Node, fromSheets []declaration) look {
	var declarations []declaration
	for _, a := range n.Attr {
		switch a.Key {
		case "hidden":
			declarations = declare(declarations, "display", "none")
		case "bgcolor":
			declarations = declare(declarations, "background", a.Val)
		case "background":
			declarations = declare(declarations, "background-image", a.Val)
		case "color", "width", "height":
			declarations = declare(declarations, a.Key, a.Val)
		case "text":
			declarations = declare(declarations, "color", a.Val)
		}
	}
	l.collapsed = false
	clips := false
	for _, d := range override(override(declarations, fromSheets...), readDeclarations(attribute(n, "style"))...) {
		l.apply(d)
		clips = clips || d.property == "overflow" && d.value != "visible"
	}
	l.gone = l.gone || clips && l.collapsed
	return l
}

func (l *look) apply(d declaration) {
	size, unit, isNumber := length(d.value)
	switch d.property {
	case "display":
		l.gone = l.gone || d.value == "none"
	case "visibility":
		l.invisible = d.value == "hidden" || d.value == "collapse" || l.invisible && d.value != "visible"
	case "opacity":
		l.gone = l.gone || isNumber && (size <= 0.05 || unit == "%" && size <= 5)
	case "font-size":
		l.setFontSize(d.value)
	case "height", "max-height", "width", "max-width":
		l.collapsed = l.collapsed || isNumber && (size == 0 || size <= 1 && (unit == "px" || unit == ""))
	case "left", "top", "right", "text-indent", "margin-left", "margin-top":
		l.gone = l.gone || isNumber && size <= -500
	case "clip":
		l.gone = l.gone || strings.HasPrefix(d.value, "rect(") && !strings.ContainsAny(d.value, "23456789a")
	case "transform":
		l.gone = l.gone || strings.Contains(d.value, "scale(0)")
	case "color":
		if c, err := csscolorparser.Parse(d.value); err == nil {
			l.color = &c
		}
	case "background", "background-image":
		if c, err := csscolorparser.Parse(d.value); err == nil && c.A > 0.5 {
			l.backdrop, l.onPicture = &c, false
		} else if err != nil && !slices.Contains([]string{"", "none", "inherit", "initial", "unset"}, d.value) {
			l.onPicture = true
		}
	}
}

// setFontSize lets text be seen again, since layouts set a size of 0 around their columns.
func (l *look) setFontSize(value string) {
	for word := range strings.FieldsSeq(value) { // the font shorthand has a weight first, with no unit
		switch size, unit, isNumber := length(word); {
		case !isNumber && (strings.HasSuffix(word, "small") || strings.HasSuffix(word, "large") || word == "medium" || word == "initial"):
			l.tiny = false
		case !isNumber || unit == "" && size >= 100:
			continue
		case unit == "em":
			l.tiny = l.tiny || size <= 0.15
		case unit == "%":
			l.tiny = l.tiny || size <= 15
		case unit == "px" || unit == "pt" || unit == "":
			l.tiny = size <= 2
		default:
			l.tiny = size < 0.1
		}
		return
	}
}

func length(value string) (size float64, unit string, ok bool) {
	value, _, _ = strings.Cut(value, "/")
	number := strings.TrimRight(value, "abcdefghijklmnopqrstuvwxyz%")
	size, err := strconv.ParseFloat(number, 64)
	return size, value[len(number):], err == nil
}

var black, white = csscolorparser.Color{A: 1}, csscolorparser.Color{R: 1, G: 1, B: 1, A: 1}

func (l look) hidesText() bool {
	color, backdrop := cmp.Or(l.color, &black), cmp.Or(l.backdrop, &white)
	contrast := max(math.Abs(color.R-backdrop.R), math.Abs(color.G-backdrop.G), math.Abs(color.B-backdrop.B))
	return l.invisible || l.tiny || color.A <= 0.05 || l.color != nil && !l.onPicture && contrast <= 0.04
}
