package pdf

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"ambit/internal/mail/message"
	"ambit/internal/testkit"
	"ambit/internal/testkit/dockit"
)

func TestLongPDFKeepsThePagesThatWereReadInTime(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file") // which no folder can be made in, as in a read-only data directory
	testkit.Must(t, os.WriteFile(file, nil, 0o600))
	engine, err := Start(filepath.Join(file, "pdfium"))
	testkit.Must(t, err)
	doc, err := engine.Text(dockit.PDF(dockit.TextAt(9, 9, "One"), dockit.TextAt(9, 9, "Two")), time.Time{})
	testkit.Must(t, err)
	testkit.Equal(t, doc, message.Document{Text: "[Page 1]\nOne", Pages: 2, Problem: "The text stops before page 2 of 2. Ask for a later page by its number."})
}
