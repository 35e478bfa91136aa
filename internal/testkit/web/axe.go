package web

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"ambit/internal/testkit"
)

// An Auditor checks pages with axe-core.
type Auditor struct{ script string }

// NewAuditor skips the test unless the Node packages of the interop folder are installed.
func NewAuditor(t testing.TB) Auditor {
	t.Helper()
	script, err := os.ReadFile(filepath.Join(testkit.Root(), "interop", "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		testkit.Missing(t, "axe-core (run npm ci in interop)")
	}
	return Auditor{script: string(script)}
}

// Violations returns a line for each rule that the page breaks, or "". It applies WCAG 2.2 AA and axe's own best practices.
// A message's frame is left out, since its author is a stranger and it runs no script.
func (a Auditor) Violations(b Browser) string {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.Tab, chromedp.Evaluate[chromedp.Void](a.script)))
	return b.Eval(`axe.run({iframes: false, preload: false, runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]})
		.then((result) => result.violations.map((v) => v.id + ": " + v.nodes.map((n) => n.html.slice(0, 150)).join(" ")).join("\n"))`)
}
