package console

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"ambit/internal/access"
	"ambit/internal/clients"
	"ambit/internal/mail/message"
	"ambit/internal/words"
)

// A file whose name starts with _ holds parts that every page may use.
//
//go:embed pages/*.html
var pageFiles embed.FS

// parsePages returns the template of each page, by the name of its file. It panics on a mistake in one, since the files are compiled in.
func parsePages(root string) map[string]*template.Template {
	functions := template.FuncMap{
		"root":        func() string { return root },
		"join":        strings.Join,
		"count":       words.Count,
		"sentence":    sentence,
		"when":        when,
		"outcome":     wordOutcome,
		"people":      describePeople,
		"permissions": describePermissions,
		"actions":     describeActions,
	}
	parts := template.Must(template.New("").Funcs(functions).ParseFS(pageFiles, "pages/_*.html"))
	files, _ := fs.Glob(pageFiles, "pages/[^_]*.html") // fails only for a malformed pattern
	pages := map[string]*template.Template{}
	for _, file := range files {
		page := template.Must(parts.Clone())
		name := strings.TrimSuffix(path.Base(file), ".html")
		pages[name] = template.Must(page.ParseFS(pageFiles, file))
	}
	return pages
}

func describePeople(addresses []message.Address) string {
	return strings.Join(message.Strings(addresses, len(addresses)), ", ")
}

// sentence gives an error's text a capital and a full stop. An address or an identifier that starts the text keeps its case.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	firstWord, _, _ := strings.Cut(text, " ")
	if !strings.ContainsAny(firstWord, "@_") {
		initial, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(initial)) + text[size:]
	}
	text = strings.ReplaceAll(text, "\n", "; ")
	return strings.TrimSuffix(text, ".") + "."
}

func when(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return t.UTC().Format("2 Jan 2006, 15:04 UTC")
}

// notices are all that a URL can make a page say.
var notices = map[string]string{
	"saved":     "Saved.",
	"cancelled": "It will not be sent.",
	"answered":  "It already had an answer, so this click changed nothing.",
	"removed":   "Removed.",
	"tested":    "The receiver took it.",
	"added":     "Added.",
	"joined":    "Welcome.",
	"queued":    "The draft is in the outbox, with its outcome below.",
	"ungranted": "The mailbox was added. You will see it once an Owner grants it to you.",
}

// barePages have no navigation, even for someone who is signed in.
var barePages = map[string]bool{"consent": true, "link": true, "signin": true}

// A view is what a page's template gets.
type view struct {
	Title  string
	Notice string
	Person string
	Here   string // the request's own URL, for a form
	Bare   bool   // the page has no navigation
	Place  place
	Menu   []section
	Form   *form
	Data   any

	workspace access.Workspace
}

// Can reports whether the person has a permission in the page's workspace, so that a page offers only what would work.
func (p view) Can(permission access.Permission) bool { return p.workspace.Require(permission) == nil }

// show makes a whole page the response.
func (v *visit) show(page, title string, data any) error { return v.draw(page, "layout", title, data) }

// draw makes one part of a page the response.
func (v *visit) draw(page, part, title string, data any) error {
	p := view{
		Title:     title,
		Person:    v.person(),
		Here:      v.site.root + v.request.URL.RequestURI(),
		Bare:      !v.isSignedIn() || barePages[page],
		Place:     v.place(),
		Menu:      v.menu(),
		Form:      v.form,
		Data:      data,
		workspace: v.workspace,
	}
	if !v.form.keepsTyped {
		p.Notice = notices[v.query("done")]
	}
	var html bytes.Buffer
	if err := v.site.pages[page].ExecuteTemplate(&html, part, p); err != nil {
		return fmt.Errorf("drawing the page: %w", err)
	}
	v.response = response{status: http.StatusOK, html: html.Bytes()}
	return nil
}

// showLeaving is [visit.show] for a page whose form may lead to another site.
func (v *visit) showLeaving(page, title string, data any) error {
	if err := v.show(page, title, data); err != nil {
		return err
	}
	v.response.formLeavesSite = true
	return nil
}

// A secretView shows a key or a link, which cannot be had again.
type secretView struct {
	Text     string
	About    string
	Back     string // the path to go on to
	Settings []clients.Setting
}
