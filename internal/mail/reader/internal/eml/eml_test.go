package eml_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"ambit/internal/mail/message"
	"ambit/internal/mail/reader/internal/eml"
	"ambit/internal/testkit"
	"ambit/internal/testkit/dockit"
)

var (
	part      = dockit.Part
	multipart = dockit.Multipart
	file      = dockit.File
)

func parse(raw string) message.Message { return eml.Parse([]byte(raw), eml.Whole) }

func alternative(plain, rich string) string {
	return multipart("alternative", part("text/plain", plain), part("text/html", rich))
}

// wantTexts checks the text of each message, and that none has a problem.
func wantTexts(t *testing.T, texts map[string]string) {
	t.Helper()
	for raw, want := range texts {
		if m := parse(raw); m.Text != want || m.Problem != "" {
			t.Errorf("%.300q\n gives %.300q %s\n want %.300q", raw, m.Text, m.Problem, want)
		}
	}
}

func TestTextIsReadAsWellAsItCanBe(t *testing.T) {
	wantTexts(t, map[string]string{
		"From sender Mon Jan  1 00:00:00 2024\nSubject: s\n\n  indented \n\n\nlines":                        "  indented \n\n\nlines",
		"Content-Type: text/plain; charset=us-ascii\n\nnaïve":                                               "naïve",
		"Content-Type: text/plain; charset=gb2312\nContent-Transfer-Encoding: base64\n\nt6LGsQ==":           "发票",
		"Content-Type: text/plain; charset=made-up\nContent-Transfer-Encoding: quoted-printable\n\na=3D=ZZ": "a==ZZ",
		"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nnever closed":                                  "never closed",
		"Subject: s\r\rold\rMac":                                                    "old\nMac",
		"Content-Type: ;;;\n\nstill text":                                           "still text",
		"Content-Transfer-Encoding: 8-bit\n\nM\xfcnchen":                            "München",
		part("text/html", "<head><meta charset=iso-8859-7></head>\xc3\xe5\xe9\xe1"): "Γεια",
		part("text/markdown", "# Hello"):                                            "# Hello",
		strings.Repeat("X: y\n", 100_000) + "\ntext":                                "text",
	})
	testkit.Equal(t, parse("Content-Type: multipart/mixed; boundary=b\n\nno parts").Text, "no parts")
}

func TestVersionThatHoldsTheContentIsTheText(t *testing.T) {
	const follows = "[The plain-text version of this message says something else:]\n\n"
	news := strings.TrimSpace(strings.Repeat("news ", 200))
	footer := "You get this mail as a customer of Sample Shop. To stop it, or to change what we send, write to us at any time."
	longStub := "Please view this message in your browser.\n" + strings.Repeat(footer+"\n", 50)
	wantTexts(t, map[string]string{
		alternative("Same *words*.", "<p>Same <b>words</b>.</p>"):                             "Same *words*.",
		alternative("Words", `<img src="https://example.org/a.png">`):                         "Words",
		alternative("Your online order is here, code 884213", "<img>Stop mail"):               "Stop mail\n\n" + follows + "Your online order is here, code 884213",
		alternative("Your code is 884213", "Your new code is <img>"):                          "Your new code is\n\n" + follows + "Your code is 884213",
		alternative("View it in your browser", `<img alt="Due on Friday">`):                   "(image: Due on Friday)",
		alternative("Please use an HTML reader for this, or else call us", "Please call us."): "Please call us.",
		alternative(" ", "<b>rich</b>"):                                                       "**rich**",
		alternative("Open this in HTML", news):                                                news,
		alternative("HTML only", "Code 7731"):                                                 "Code 7731",
		alternative("Katso viesti", "Code 7731"):                                              "Code 7731",
		alternative(longStub, "Code 7731"):                                                    "Code 7731",
		alternative(longStub, "<p>Code 7731<p>"+footer):                                       "Code 7731\n\n" + footer,
		alternative("Reset it", `<a href="https://example.org/r">Reset it</a>`):               "[Reset it](https://example.org/r)",
		alternative("In Out 7", "<table><tr><th>In<th>Out<tr><td><td>7</table>"):              "| In | Out |\n|---|---|\n| | 7 |",
		alternative(footer, "<img alt=Sale>Unsubscribe"):                                      "(image: Sale)Unsubscribe\n\n" + follows + footer,

		multipart("alternative", part("text/html", "Code 7731"), part("text/plain", "HTML only")): "Code 7731",
	})
}

func TestOnlyBodyIsTheTextEvenWithAName(t *testing.T) {
	pdf := file("a.pdf", "application/pdf", []byte("%PDF-"))
	wantTexts(t, map[string]string{
		multipart("mixed", part("text/plain; name=body.txt", "Hello"), pdf):                                 "Hello",
		multipart("mixed", part("text/html\nContent-Disposition: inline; filename=a.htm", "<b>Hello</b>")):  "**Hello**",
		multipart("mixed", part("text/plain", " "), part("text/html; name=a.htm", "Hello")):                 "Hello",
		multipart("mixed", part("text/plain; name=body.txt", "Hello"), part("text/plain", "List footer")):   "Hello\n\nList footer",
		multipart("alternative", part("text/plain; name=a.txt", "Hi"), part("text/html; name=a.htm", "Hi")): "Hi",
		multipart("mixed", file("report.txt", "text/plain", []byte("Hello"))):                               "Hello",

		multipart("mixed", part("text/plain", "Hello"), part("text/plain; name=notes.txt", "Notes")): "Hello",
		multipart("mixed", file("notes.txt", "text/plain", []byte("Notes")), pdf):                    "",
	})
}

func TestFlowedLinesAreJoined(t *testing.T) {
	const (
		flowed   = "text/plain; format=flowed"
		deleting = `text/plain; DelSp="Yes"; Format=Flowed`
	)
	wantTexts(t, map[string]string{
		part(flowed, "one \r\ntwo\r\nthree"):                           "one two\nthree",
		part(deleting, "https://example.org/?key=12 \n34 and  \nmore"): "https://example.org/?key=1234 and more",
		part(flowed, "> a \n> b \n>> c \n>> d\n>\ne"):                  "> a b \n>> c d\n>\ne",
		part(flowed, " From here \n  on\nbye \n-- \nAnn"):              "From here  on\nbye \n-- \nAnn",
		part("text/plain", "one \ntwo"):                                "one \ntwo",
	})
}

const invitation = "BEGIN:VCALENDAR\nMETHOD:REQUEST\nBEGIN:VEVENT\nSUMMARY:Stocktaking\nDTSTART:20260105T080000Z\nLOCATION:Cellar\nEND:VEVENT\nEND:VCALENDAR\n"

func TestInvitationWithNoBodyIsTheText(t *testing.T) {
	const want = "Invitation: Stocktaking\nStarts: Monday 2026-01-05 08:00 UTC\nWhere: Cellar"
	wantTexts(t, map[string]string{
		part("text/calendar", invitation): want,
		multipart("alternative", part("text/html", "<p>&nbsp;"), part("text/calendar", invitation)):               want,
		multipart("mixed", part("text/plain", ""), file("a.ics", "application/octet-stream", []byte(invitation))): want,
		multipart("alternative", part("text/plain", "Come"), part("text/calendar", invitation)):                   "Come",
	})
}

func TestWhatIsLostOrGarbledIsNamed(t *testing.T) {
	for want, raw := range map[string]string{
		"2 MiB of the text":          "\n" + strings.Repeat("é", message.MaxText),
		"more than 500 parts":        "Content-Type: multipart/mixed; boundary=b\n\n" + strings.Repeat("--b\n\nx\n", 501),
		"structure":                  "Content-Type: multipart/mixed; boundary=b\n\nno parts",
		"nested too deeply":          part("text/html", strings.Repeat("<div>", 1000)),
		"The text may be garbled":    part("text/plain; charset=utf-8", "caf\xe9 noir"),
		"The subject may be garbled": "Subject: \xf0\xd2\xc9\xd7\xc5\xd4\n\n",
		`"x-uuencode", is not known`: "Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a",
		"is encrypted":               multipart("encrypted", part("application/pgp-encrypted", "Version: 1"), part("application/octet-stream", "x")),
		"calendar cannot be read":    part("text/calendar", "BEGIN:VCALENDAR\nA;B=c"),
	} {
		testkit.Contains(t, parse(raw).Problem, want)
	}
}

func TestShallowerReadingKeepsTheNumbersOfAttachments(t *testing.T) {
	raw := []byte("Subject: s\n" + multipart("mixed", alternative("plain", "rich"), part("message/rfc822", file("in.txt", "text/plain", nil)), file("a.bin", "a/b", nil)))
	plain := eml.Parse(raw, eml.Plain)
	testkit.Equal(t, plain.Text, "plain")
	testkit.Equal(t, names(plain), []string{"attachment-1.eml", "a.bin"})
	testkit.Equal(t, eml.Parse(raw, eml.HeaderOnly), message.Message{Header: message.Header{Subject: "s"}})
}

func FuzzMessage(f *testing.F) {
	f.Add([]byte("From: A (b) <c@d>, e: f@g;\nSubject: =?koi8-r?b?8NLJ?=\nDate: 1 Jan 2024 00:00 GMT\nReferences: <a>\n" + alternative("> a\n\nb", "<ol start=3><li><pre>b")))
	f.Add([]byte(multipart("mixed", part("image/png; name*0*=utf-8''a%20; name*1=b\nContent-Transfer-Encoding: base64", "YQ=="))))
	f.Add([]byte("Thread-Index: AAAAAAAAAAAAAAAAAAAAAAAAAAAAAA==\nIn-Reply-To: <a@b> from <c@d>\n" + part("text/plain; format=flowed; delsp=yes", "> a \n> b")))
	f.Add([]byte(multipart("report", part("message/rfc822", "Message-Id: <a@b>\n"+part("text/calendar", invitation)))))
	f.Add([]byte(part("application/ms-tnef", string(dockit.TNEF(dockit.TNEFFile("a.txt", "b"))))))
	f.Fuzz(func(t *testing.T, raw []byte) {
		m := eml.Parse(raw, eml.Whole)
		texts := slices.Concat([]string{m.Text, m.Subject, m.ID, m.Problem, m.Snippet()}, m.References, m.Related, message.Strings(slices.Concat(m.From, m.To, m.Cc), 10))
		for i, a := range m.Attachments {
			texts = append(texts, a.Filename, a.MIMEType)
			if alone, _ := eml.Attachment(raw, i+1); i < 5 && (alone.Filename != a.Filename || alone.Size != a.Size) {
				t.Fatalf("attachment %d is %q in the list, and %q by itself", i+1, a.Filename, alone.Filename)
			}
		}
		for _, text := range texts {
			if !utf8.ValidString(text) || strings.ContainsAny(text, "\x00\r\x1b\u200b\u202e") {
				t.Fatalf("unfit to show or store: %q", text)
			}
		}
	})
}

// BenchmarkGrowth reports how much longer four times the input takes. About 4 is linear.
func BenchmarkGrowth(b *testing.B) {
	const page = "Content-Type: text/html\n\n"
	for name, shape := range map[string][2]string{
		"paragraphs": {page, "<p>a <b>b</b></p>"}, "list": {page + "<ol>", "<li>a"}, "bold": {page, "<b>a</b>"}, "breaks": {page, "a<br>"},
		"comments": {page, "aaaaaaaa<!---->"}, "spans": {page, "<span>a</span>"}, "links": {page, `<a href="http://a">b</a>`}, "rows": {page + "<table>", "<tr><td>a"},
		"code": {page, "<code>a</code>"}, "nested": {page + "<b>", "aaaaaaaa<b>b</b>"}, "pre": {page + "<pre>", "a<br>"},
		"addresses": {"To: ", "a@b c, "}, "words": {"Subject: ", "=?a?q?=? "}, "references": {"References: ", "<a@b> "},
	} {
		b.Run(name, func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, n := range []int{6000, 24_000} {
					raw := fmt.Append(nil, shape[0], strings.Repeat(shape[1], n))
					start := time.Now()
					eml.Parse(raw, eml.Whole)
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(float64(took[1])/float64(took[0]), "ratio")
		})
	}
}
