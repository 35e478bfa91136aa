package eml

import (
	"bytes"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"

	"ambit/internal/mail/charset"
)

// A version is one way to show a message's text: its pieces, in order.
type version []piece

// A piece is the text of one part, or else a choice between two versions.
type piece struct {
	text   string
	isHTML bool

	plain, rich version
	mayDiffer   bool // the two may be different texts, so neither is dropped unless the other says it all
}

func plainText(text string) version {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return version{{text: text}}
}

func (r *reading) htmlText(source string) version {
	if strings.TrimSpace(source) == "" {
		return nil
	}
	r.noteShown(source)
	return version{{text: source, isHTML: true}}
}

// either returns a choice between two versions of the same text, of which one may be missing.
func either(plain, rich version) version {
	if plain.isEmpty() || rich.isEmpty() {
		return plain.then(rich)
	}
	return version{{plain: plain, rich: rich}}
}

func (v version) isEmpty() bool { return len(v) == 0 }

func (v version) then(next version) version { return slices.Concat(v, next) }

func (v version) hasHTML() bool {
	return slices.ContainsFunc(v, func(p piece) bool { return p.isHTML || p.rich.hasHTML() })
}

// versionOf returns the text within a part. With isFirst, the message has no text before it.
func (r *reading) versionOf(p *enmime.Part, isFirst bool) version {
	if typeOf(p) == "multipart/alternative" {
		return r.alternatives(p, isFirst)
	}
	if isMultipart(p) {
		var all version
		for _, child := range childrenOf(p) {
			all = all.then(r.versionOf(child, isFirst && all.isEmpty()))
		}
		return all
	}
	if !isText(p, isFirst) {
		return nil
	}
	if typeOf(p) == "text/html" {
		source, err := charset.DecodeHTML(p.Content, p.Charset)
		r.doubt("The text", err)
		return r.htmlText(source)
	}
	text := r.decode("The text", p.Content, p.Charset)
	params := parametersOf(p.Header.Get("Content-Type"))
	if strings.EqualFold(params["format"], "flowed") {
		text = unflow(text, strings.EqualFold(params["delsp"], "yes"))
	}
	return plainText(text)
}

// alternatives keeps the first plain version and the last with HTML, in whatever order they came.
func (r *reading) alternatives(p *enmime.Part, isFirst bool) version {
	var plain, rich version
	for _, child := range childrenOf(p) {
		v := r.versionOf(child, isFirst)
		if v.hasHTML() {
			rich = v
		} else if plain.isEmpty() {
			plain = v
		}
	}
	return either(plain, rich)
}

// reportTypes are the parts of a bounce or a receipt that say what happened, beside those among the textTypes.
var reportTypes = []string{"message/global-delivery-status", "message/disposition-notification", "message/global-disposition-notification"}

// isText reports whether a part is shown as text. One that is also numbered as an attachment may be.
func isText(p *enmime.Part, isFirst bool) bool {
	kind := typeOf(p)
	if isDigestEntry(p) {
		return false
	}
	if !isAttachment(p) {
		return slices.Contains(textTypes, kind)
	}
	if slices.Contains(reportTypes, kind) {
		return true
	}
	if !isFirst || bytes.IndexByte(p.Content, 0) >= 0 {
		return false
	}
	disposition, name := dispositionOf(p)
	if disposition == "attachment" && !isOnlyPart(p) {
		return false
	}
	// RFC 2046 section 4.1.4 says to show a text of any unknown type as plain.
	isOtherText := strings.HasPrefix(kind, "text/") && kind != "text/calendar" && name == "" && disposition != "attachment"
	return kind == "text/plain" || kind == "text/html" || isOtherText
}

func isOnlyPart(p *enmime.Part) bool {
	if p.Parent == nil {
		return true
	}
	isOnlyChild := p.Parent.FirstChild == p && p.NextSibling == nil
	return isOnlyChild && isOnlyPart(p.Parent)
}

// contentID matches the address by which HTML names a part, RFC 2392.
var contentID = regexp.MustCompile(`(?:cid|CID|Cid):([^"'\s<>)]+)`)

func (r *reading) noteShown(source string) {
	if !strings.Contains(source, "id:") && !strings.Contains(source, "ID:") { // which is far quicker to rule out
		return
	}
	for _, match := range contentID.FindAllStringSubmatch(source, -1) {
		r.shown[match[1]] = true
		if id, err := url.PathUnescape(match[1]); err == nil {
			r.shown[id] = true
		}
	}
}
