package message_test

import (
	"bytes"
	"net/mail"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ambit/internal/mail/message"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
)

func TestWhatIsWrittenReadsBackAndAddsNoField(t *testing.T) {
	r := mailkit.Reader(t)
	pieces := []string{"a", "é", "日本語", `"`, `\`, "<x@example.net>", ",", ";", ":", "(", "=?utf-8?q?x?=", "Bcc: y@example.net", strings.Repeat("w", 30)}
	line := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 3).Draw(t, "pieces"), " ")
	})
	testkit.PropertyOf(t, 200, func(t *rapid.T) {
		c := message.Composed{
			From: message.Address{Name: line.Draw(t, "name"), Email: "help@example.com"}, To: []message.Address{{Name: line.Draw(t, "to"), Email: "to@example.org"}},
			Bcc: []message.Address{{Email: "hidden@example.org"}}, Subject: line.Draw(t, "subject"), Text: line.Draw(t, "text") + "\n.\n" + strings.Repeat("x", 2000),
			Attachments: []message.Attachment{{Filename: "é " + rapid.StringMatching(`[a-z;" ]{1,80}`).Draw(t, "file") + ".bin", Content: rapid.SliceOfN(rapid.Byte(), 1, 300).Draw(t, "content")}},
		}
		draft, err := c.Bytes()
		testkit.Must(t, err)
		out, err := message.ToSend(draft)
		testkit.Must(t, err)
		testkit.Equal(t, out.Recipients, []string{"to@example.org", "hidden@example.org"})
		for text := range bytes.Lines(out.Raw) {
			if len(text) > 1000 || bytes.Contains(text, []byte("hidden@")) || bytes.ContainsFunc(text, func(r rune) bool { return r > 127 }) {
				t.Fatalf("this line must not travel: %q", text)
			}
		}
		standard, err := mail.ReadMessage(bytes.NewReader(out.Raw))
		testkit.Must(t, err)
		testkit.Equal(t, len(standard.Header), 7)
		from, err := standard.Header.AddressList("From")
		testkit.Must(t, err)
		testkit.Equal(t, from, []*mail.Address{{Name: c.From.Name, Address: c.From.Email}})
		read, err := r.Open(t.Context(), out.Raw)
		testkit.Must(t, err)
		testkit.Equal(t, read.Text, c.Text)
		testkit.Equal(t, read.Attachments[0].Content, c.Attachments[0].Content)
		testkit.Equal(t, read.Subject, c.Subject)
	})
}

func TestDraftThatCouldHideARecipientIsRefused(t *testing.T) {
	const from, to = "From: help@example.com\n", "To: a@example.org\n"
	for header, text := range map[string]string{
		from + to + "Resent-To: b@example.org\n":   "Resent",
		from + to + "From: b@example.org\n":        "exactly one From",
		from + "To: a@example.org b@example.org\n": "not a list of addresses",
		from + to + "not a field\n":                "",
	} {
		out, err := message.ToSend([]byte(header + "\ntext\n"))
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("%q gave %v and %v", header, out.Recipients, err)
		}
	}
	out, err := message.ToSend([]byte(from + to + "TO: b@example.org\n\nbare\r.\rends"))
	testkit.Must(t, err)
	testkit.Equal(t, out.Recipients, []string{"a@example.org", "b@example.org"})
	testkit.Contains(t, string(out.Raw), "bare\r\n.\r\nends\r\n")
}
