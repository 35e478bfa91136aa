package eml_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"github.com/smallstep/pkcs7"

	"ambit/internal/mail/message"
	"ambit/internal/mail/reader/internal/eml"
	"ambit/internal/testkit"
	"ambit/internal/testkit/dockit"
)

// names returns those of the attachments, each with the number of the one that holds it.
func names(m message.Message) (all []string) {
	for _, a := range m.Attachments {
		if a.Within > 0 {
			a.Filename += fmt.Sprint(" in ", a.Within)
		}
		all = append(all, a.Filename)
	}
	return all
}

func ownFiles(m message.Message) []string { return names(message.Message{Attachments: m.Files()}) }

func TestContentsAreNumberedAfterTheMessagesOwnAttachments(t *testing.T) {
	innermost := multipart("mixed", part("text/plain", "Third"), file("c.pdf", "application/pdf", []byte("%PDF-c")))
	inner := multipart("mixed", part("text/plain", "Second"), file("old.eml", "application/octet-stream", []byte(innermost)), file("b.pdf", "application/pdf", []byte("%PDF-b")))
	raw := multipart("mixed", part("text/plain", "First"), part("message/rfc822", inner), multipart("digest", "\nSubject: Fourth\n\n"), file("a.pdf", "application/pdf", []byte("%PDF-a")))
	m := parse(raw)
	testkit.Equal(t, m.Text, "First")
	testkit.Equal(t, names(m), []string{"attachment-1.eml", "a.pdf", "attachment-3.eml", "old.eml in 1", "b.pdf in 1", "c.pdf in 4"})
	testkit.Equal(t, ownFiles(m), names(m)[:3])
	for number, want := range map[int]string{2: "%PDF-a", 5: "%PDF-b", 6: "%PDF-c", 7: ""} {
		a, found := eml.Attachment([]byte(raw), number)
		testkit.Equal(t, string(a.Content), want)
		testkit.Equal(t, found, want != "")
	}
}

func TestContainersWithinContainersEndAtALimit(t *testing.T) {
	m := parse(strings.Repeat("Content-Type: message/rfc822\n\n", 50))
	testkit.Equal(t, len(m.Attachments), 11)
	testkit.Contains(t, m.Problem, "more than 10 deep")

	crowded := part("message/rfc822", "Content-Type: multipart/mixed; boundary=c\n\n"+strings.Repeat("--c\nContent-Type: a/b\n\n\n", 400))
	m = parse(multipart("mixed", crowded, crowded, crowded))
	testkit.Equal(t, len(m.Attachments), 1000)
	testkit.Contains(t, m.Problem, "first 1000 attachments")
}

func TestWinmailGivesItsTextAndFiles(t *testing.T) {
	packed := dockit.TNEF(dockit.Attribute(dockit.TNEFBody, "Our prices.\x00"), dockit.TNEFFile("prices.pdf", "%PDF-\x00\xff"))
	raw := multipart("mixed", part("text/plain", ""), file("ATT0001.dat", "application/octet-stream", packed))
	m := parse(raw)
	testkit.Equal(t, m.Text+m.Problem, "Our prices.")
	testkit.Equal(t, ownFiles(m), []string{"prices.pdf in 1"})
	a, _ := eml.Attachment([]byte(raw), 2)
	testkit.Equal(t, []string{a.MIMEType, string(a.Content)}, []string{"application/pdf", "%PDF-\x00\xff"})

	for note, want := range map[string]string{"Do not pay yet.": "Do not pay yet.\n\nOur prices.", "Our\nprices": "Our prices."} {
		testkit.Equal(t, parse(multipart("mixed", part("text/plain", note), file("winmail.dat", "application/ms-tnef", packed))).Text, want)
	}

	cut := parse(file("winmail.dat", "application/ms-tnef", packed[:len(packed)-5]))
	testkit.Equal(t, cut.Text, "Our prices.")
	testkit.Contains(t, cut.Problem, "winmail.dat", "cut short")
}

func sign(t *testing.T, content string) []byte {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	testkit.Must(t, err)
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	testkit.Must(t, err)
	certificate, err := x509.ParseCertificate(der)
	testkit.Must(t, err)
	data, err := pkcs7.NewSignedData([]byte(content))
	testkit.Must(t, err)
	testkit.Must(t, data.AddSigner(certificate, key, pkcs7.SignerInfoConfig{}))
	signed, err := data.Finish()
	testkit.Must(t, err)
	return signed
}

func TestOpaqueSignatureGivesWhatItCovers(t *testing.T) {
	covered := multipart("mixed", part("text/plain", "We agree."), file("terms.pdf", "application/pdf", []byte("%PDF-")))
	m := parse(file("smime.p7m", "application/pkcs7-mime; smime-type=signed-data", sign(t, covered)))
	testkit.Equal(t, m.Text+m.Problem, "We agree.")
	testkit.Equal(t, names(m), []string{"smime.p7m", "terms.pdf in 1"})
	testkit.Equal(t, ownFiles(m), []string{"terms.pdf in 1"})

	m = parse(file("bill.pdf.p7m", "application/octet-stream", sign(t, "%PDF-")))
	testkit.Equal(t, names(m), []string{"bill.pdf.p7m", "bill.pdf in 1"})
	testkit.Equal(t, ownFiles(m), []string{"bill.pdf.p7m"})

	testkit.Equal(t, names(parse(file("bill.p7m", "application/octet-stream", sign(t, "%PDF-")))), []string{"bill.p7m", "bill in 1"})

	encrypted, err := pkcs7.EncryptUsingPSK([]byte(covered), []byte("12345678"))
	testkit.Must(t, err)
	m = parse(file("smime.p7m", "application/pkcs7-mime", encrypted))
	testkit.Equal(t, m.Text+m.Problem, "smime.p7m is encrypted, so its content cannot be read.")
}

func TestPartIsEmbeddedOnlyIfTheHTMLShowsIt(t *testing.T) {
	withID := func(kind, id, content string) string { return part(kind+"\nContent-ID: <"+id+">", content) }
	m := parse(multipart("related", part("text/html", `<img src="cid:logo%40x"><a href="cid:linked@x">bill</a>`),
		withID("image/gif", "logo@x", "GIF89a"), withID("image/gif", "photo@x", "GIF89a"), withID("application/pdf", "linked@x", "%PDF-"), withID("application/pdf", "bill@x", "%PDF-")))
	var embedded []bool
	for _, a := range m.Attachments {
		embedded = append(embedded, a.Embedded)
	}
	testkit.Equal(t, embedded, []bool{true, false, false, false})
}
