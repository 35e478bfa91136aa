package mailkit

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/testkit"
)

// A Letter is a sample message. Its zero fields are filled in.
type Letter struct {
	Subject, From, To, Text string
	ID                      string // the subject, by default
	References              []string
	Minute                  int    // after noon on 1 March 2024
	Header                  string // more lines
}

func (l Letter) String() string {
	date := time.Date(2024, 3, 1, 12, l.Minute, 0, 0, time.UTC)
	header := fmt.Sprintf("From: %s\nTo: %s\nSubject: %s\nDate: %s\nMessage-ID: <%s@example.org>\n",
		cmp.Or(l.From, "Sample Customer <customer@example.org>"), cmp.Or(l.To, Help), l.Subject, date.Format(time.RFC1123Z), cmp.Or(l.ID, strings.ReplaceAll(l.Subject, " ", ".")))
	if len(l.References) > 0 {
		header += "References: <" + strings.Join(l.References, "@example.org> <") + "@example.org>\n"
	}
	return CRLF(header + l.Header + "\n" + cmp.Or(l.Text, "Sample text.") + "\n")
}

// With returns the letter with a MIME part, header and all, in place of its text.
func (l Letter) With(part string) Letter {
	header, body, _ := strings.Cut(part, "\n\n")
	l.Header += header + "\n"
	l.Text = body
	return l
}

// CRLF returns text with the line ends that mail travels with.
func CRLF(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
}

// A Client is another mail program. Its methods stop the test if they fail.
type Client struct {
	*imapclient.Client
	t testkit.T
}

// SignIn connects until the test ends.
func (s Server) SignIn(t testkit.T, account string) Client {
	t.Helper()
	c, err := imapclient.DialInsecure(s.Address, nil)
	testkit.Must(t, err)
	t.Cleanup(func() { c.Close() })
	testkit.Must(t, c.Login(account, Password).Wait())
	return Client{Client: c, t: t}
}

// Deliver adds a letter to a folder, which is made if need be.
func (c Client) Deliver(folder string, l Letter, flags ...imap.Flag) {
	c.t.Helper()
	c.DeliverRaw(folder, l.String(), flags...)
}

// DeliverAt is [Client.Deliver] for a letter that was received at some time.
func (c Client) DeliverAt(folder string, l Letter, received time.Time, flags ...imap.Flag) {
	c.t.Helper()
	_ = c.Create(folder, nil).Wait() // it may be there
	testkit.Must(c.t, appendTo(c.Client, folder, l.String(), &imap.AppendOptions{Time: received, Flags: flags}))
}

// DeliverRaw is [Client.Deliver] for any bytes.
func (c Client) DeliverRaw(folder, raw string, flags ...imap.Flag) {
	c.t.Helper()
	_ = c.Create(folder, nil).Wait() // it may be there
	testkit.Must(c.t, appendTo(c.Client, folder, raw, &imap.AppendOptions{Flags: flags}))
}

func appendTo(c *imapclient.Client, folder, raw string, options *imap.AppendOptions) error {
	command := c.Append(folder, int64(len(raw)), options)
	_, writeErr := io.WriteString(command, raw)
	closeErr := command.Close()
	_, err := command.Wait()
	return errors.Join(writeErr, closeErr, err)
}

// A Held is a message in a folder.
type Held struct {
	UID     imap.UID
	Subject string
	Flags   []string // sorted, in lower case
}

// Open selects a folder, and returns what it holds.
func (c Client) Open(folder string) (held []Held) {
	c.t.Helper()
	selected, err := c.Select(folder, nil).Wait()
	testkit.Must(c.t, err)
	if selected.NumMessages == 0 {
		return nil
	}
	header := &imap.FetchItemBodySection{Specifier: imap.PartSpecifierHeader, Peek: true}
	messages, err := c.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{Flags: true, BodySection: []*imap.FetchItemBodySection{header}}).Collect()
	testkit.Must(c.t, err)
	for _, m := range messages {
		h := Held{UID: m.UID}
		if parsed, err := mail.ReadMessage(strings.NewReader(string(m.FindBodySection(header)))); err == nil {
			h.Subject = parsed.Header.Get("Subject")
		}
		for _, flag := range m.Flags {
			if flag != `\Recent` {
				h.Flags = append(h.Flags, strings.ToLower(string(flag)))
			}
		}
		slices.Sort(h.Flags)
		held = append(held, h)
	}
	return held
}

// Contents returns "folder: subject flags" for every message of the account, sorted.
func (c Client) Contents() (lines []string) {
	c.t.Helper()
	folders, err := c.List("", "*", nil).Collect()
	testkit.Must(c.t, err)
	for _, f := range folders {
		if slices.Contains(f.Attrs, imap.MailboxAttrNoSelect) {
			continue
		}
		for _, h := range c.Open(f.Mailbox) {
			lines = append(lines, strings.Join(append([]string{f.Mailbox + ":", h.Subject}, h.Flags...), " "))
		}
	}
	slices.Sort(lines)
	return lines
}

// Subjects returns those of the messages in a folder, sorted.
func (c Client) Subjects(folder string) (subjects []string) {
	c.t.Helper()
	for _, h := range c.Open(folder) {
		subjects = append(subjects, h.Subject)
	}
	slices.Sort(subjects)
	return subjects
}

// Duplicate puts a message in another folder too, which is made if need be.
func (c Client) Duplicate(folder, subject, to string) {
	c.t.Helper()
	_ = c.Create(to, nil).Wait() // it may be there
	_, err := c.Copy(c.find(folder, subject), to).Wait()
	testkit.Must(c.t, err)
}

// find selects a folder, and returns the messages with a subject.
func (c Client) find(folder, subject string) (uids imap.UIDSet) {
	c.t.Helper()
	for _, h := range c.Open(folder) {
		if h.Subject == subject {
			uids.AddNum(h.UID)
		}
	}
	if uids == nil {
		c.t.Fatalf("%s has no %q", folder, subject)
	}
	return uids
}

// Flag replaces the flags of a message.
func (c Client) Flag(folder, subject string, flags ...imap.Flag) {
	c.t.Helper()
	testkit.Must(c.t, c.Store(c.find(folder, subject), &imap.StoreFlags{Silent: true, Flags: flags}, nil).Close())
}

// Transfer moves a message.
func (c Client) Transfer(folder, subject, to string) {
	c.t.Helper()
	_ = c.Create(to, nil).Wait() // it may be there
	_, err := c.Move(c.find(folder, subject), to).Wait()
	testkit.Must(c.t, err)
}

// Destroy expunges a message.
func (c Client) Destroy(folder, subject string) {
	c.t.Helper()
	c.Flag(folder, subject, imap.FlagDeleted)
	testkit.Must(c.t, c.Expunge().Close())
}

// Line returns what [Client.Contents] has for a message in that state.
func Line(folder, subject string, unread, starred bool, labels []string) string {
	flags := strings.Fields(strings.ToLower(strings.Join(labels, " ")))
	if !unread {
		flags = append(flags, `\seen`)
	}
	if starred {
		flags = append(flags, `\flagged`)
	}
	slices.Sort(flags)
	return strings.Join(append([]string{folder + ":", subject}, flags...), " ")
}
