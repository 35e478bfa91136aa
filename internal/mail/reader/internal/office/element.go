package office

import (
	"encoding/xml"
	"strconv"
	"strings"
)

// An element is one of XML. Its names have no namespace, since the strict and the
// transitional formats differ only there. Every method takes nil for an element that is missing.
type element struct {
	name       string
	attributes []xml.Attr
	children   []*element
	text       string // if it has no children
}

func readElement(decoder *xml.Decoder) (*element, error) {
	open := []*element{{}} // the first stands for the document
	var text strings.Builder
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, err
		}
		last := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			e := &element{name: token.Name.Local, attributes: token.Attr}
			last.children = append(last.children, e)
			open = append(open, e)
			text.Reset()
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			if len(last.children) == 0 {
				last.text = text.String()
			}
			open = open[:len(open)-1]
			if len(open) == 1 {
				return last, nil
			}
		}
	}
}

// attribute returns "" for one that is missing.
func (e *element) attribute(name string) string {
	if e == nil {
		return ""
	}
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// relationshipID returns the attribute r:id, which some elements have beside a plain id.
func (e *element) relationshipID() string {
	if e == nil {
		return ""
	}
	for _, a := range e.attributes {
		if a.Name.Local == "id" && strings.HasSuffix(a.Name.Space, "/relationships") {
			return a.Value
		}
	}
	return ""
}

// child follows a path of names, each time to the first child that has the name.
func (e *element) child(path ...string) *element {
	if e == nil || len(path) == 0 {
		return e
	}
	for _, child := range e.children {
		if child.name == path[0] {
			return child.child(path[1:]...)
		}
	}
	return nil
}

// value returns the attribute val at the end of a path, which is how Word writes a setting.
func (e *element) value(path ...string) string { return e.child(path...).attribute("val") }

// number is [element.value] as a number, or 0.
func (e *element) number(path ...string) int {
	n, _ := strconv.Atoi(e.value(path...))
	return n
}

// isOn reports whether a setting is there and is not turned off.
func (e *element) isOn(path ...string) bool {
	value := e.value(path...)
	return e.child(path...) != nil && value != "0" && value != "false" && value != "off"
}

// content returns the children. Where a file offers the same content in several forms, it returns only the first form.
func (e *element) content() []*element {
	if e == nil {
		return nil
	}
	if e.name == "AlternateContent" && len(e.children) > 0 {
		return e.children[:1]
	}
	return e.children
}

// find returns the outermost elements of a name within e, in order.
func (e *element) find(name string) []*element {
	var found []*element
	for _, child := range e.content() {
		if child.name == name {
			found = append(found, child)
		} else {
			found = append(found, child.find(name)...)
		}
	}
	return found
}
