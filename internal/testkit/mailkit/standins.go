package mailkit

import (
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ambit/internal/testkit"
)

// A stand-in has the habits that other programs have reported of a provider. None
// was compared with the real service. A source such as owner/repo#1 is an issue on GitHub.

// Special are the names of a server's special folders.
type Special struct{ Sent, Drafts, Archive, Junk, Trash string }

// Folders returns the names that the server's special folders have, or that Ambit would give them.
func (s Server) Folders() Special {
	if s.special == (Special{}) {
		return Special{Sent: "Sent", Drafts: "Drafts", Archive: "Archive", Junk: "Junk", Trash: "Trash"}
	}
	return s.special
}

func (s Server) withFolders(t testkit.T, special Special, others ...string) Server {
	s.special = special
	c := s.SignIn(t, Help)
	defer c.Close()
	for _, name := range append(others, special.Sent, special.Drafts, special.Archive, special.Junk, special.Trash) {
		testkit.Must(t, c.Create(name, nil).Wait())
	}
	return s
}

// OnEveryProvider runs a test on each real server and each stand-in.
func OnEveryProvider(t *testing.T, test func(*testing.T, Server)) {
	t.Helper()
	for name, start := range map[string]func(*testing.T) Server{
		"Dovecot":   func(t *testing.T) Server { return StartDovecot(t, "").Server },
		"Cyrus":     func(t *testing.T) Server { return StartCyrus(t) },
		"Gmail":     Gmail,
		"Microsoft": Microsoft,
		"Yahoo":     Yahoo,
		"Zoho":      Zoho,
		"QQ":        QQ,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

// Gmail starts a stand-in. Its folders are [labels], and its SMTP server files what it sends.
func Gmail(t *testing.T) Server {
	special := Special{Sent: gmailSent, Drafts: gmailDrafts, Archive: AllMail, Junk: gmailSpam, Trash: gmailTrash}
	s := withLabels(t, newAccounts(t)).withFolders(t, special, "[Gmail]", "[Gmail]/Starred")
	s.filesSent = true // https://support.google.com/mail/answer/78892
	return s.Behind(t, Habits{
		Greeting:     "Gimap ready for requests from 127.0.0.1",
		Capabilities: "IMAP4rev1 UNSELECT IDLE ID XLIST CHILDREN X-GM-EXT-1 UIDPLUS MOVE SASL-IR AUTH=PLAIN",
		Attributes: map[string]string{
			"[Gmail]": `\Noselect`, "[Gmail]/Starred": `\Flagged`,
			AllMail: `\All`, gmailSent: `\Sent`, gmailDrafts: `\Drafts`, gmailSpam: `\Junk`, gmailTrash: `\Trash`,
		},
		MaxLogins: 15, // zone-eu/wildduck#35

		// A keyword may hold "]", ruby/net-imap#241.
		Response: func(line string) string { return strings.Replace(line, "FLAGS (", "FLAGS (OIB-Seen-[Gmail]/Trash ", 1) },
	})
}

// Throttled is how Microsoft 365 asks for a wait, ikvk/imap_tools#135.
const Throttled = "TAG BAD Request is throttled. Suggested Backoff Time: 300 milliseconds"

var copyUID = regexp.MustCompile(`^\* OK (\[COPYUID .*\]).*`)

// Microsoft starts a stand-in for Microsoft 365. It throttles every fourth download.
func Microsoft(t *testing.T) Server {
	special := Special{Sent: "Sent Items", Drafts: "Drafts", Archive: "Archive", Junk: "Junk Email", Trash: "Deleted Items"}
	s := InProcess(t, Quirks{NoLabels: true}).withFolders(t, special, "Calendar", "Calendar/Birthdays", "Contacts", "Tasks")
	s.filesSent = true
	// Each item of those folders comes as a notice, pmengal/MailSystem.NET#44.
	s.SignIn(t, Help).Deliver("Calendar", Letter{Subject: "Retrieval using the IMAP4 protocol failed for the following message: 1"})
	var downloads atomic.Int32
	return s.Behind(t, Habits{
		Greeting:     "The Microsoft Exchange IMAP4 service is ready.",
		Capabilities: "IMAP4 IMAP4rev1 AUTH=PLAIN SASL-IR UIDPLUS MOVE ID UNSELECT CHILDREN IDLE",
		Answer: func(command string) string {
			if strings.Contains(command, "BODY.PEEK[]") && downloads.Add(1)%4 == 2 {
				return Throttled
			}
			return ""
		},
		// Its answer to MOVE has a line with no tag, jstedfast/MailKit#115.
		Response: func(line string) string { return copyUID.ReplaceAllString(line, "$1") },
	})
}

// YahooLimit is the MESSAGELIMIT of the stand-in. The real one is 1000.
const YahooLimit = 20

// Yahoo starts a stand-in. It has a MESSAGELIMIT, and a HIGHESTMODSEQ without CONDSTORE, rustmailer/bichon#144.
// It allows few logins, and refuses some with [LIMIT], joeyates/imap-backup#218.
func Yahoo(t *testing.T) Server {
	special := Special{Sent: "Sent", Drafts: "Draft", Archive: "Archive", Junk: "Bulk", Trash: "Trash"}
	var logins atomic.Int32
	return InProcess(t, Quirks{NoLabels: true}).withFolders(t, special).Behind(t, Habits{
		Greeting:     "Welcome! IMAP Server up and ready to accept your request",
		Capabilities: "IMAP4rev1 SASL-IR AUTH=PLAIN ID MOVE XYMHIGHESTMODSEQ UIDPLUS CHILDREN IDLE MESSAGELIMIT=20",
		MaxLogins:    2,
		Answer: func(command string) string {
			if strings.HasPrefix(command, "AUTHENTICATE") && logins.Add(1) == 2 {
				return "TAG NO [LIMIT] AUTHENTICATE Rate limit hit."
			}
			return ""
		},
		Response: withModSeq,
	})
}

// withModSeq gives every folder the same HIGHESTMODSEQ for ever.
func withModSeq(line string) string {
	if strings.HasPrefix(line, "* OK [UIDNEXT") {
		return line + "\r\n* OK [HIGHESTMODSEQ 7] Highest"
	}
	return line
}

// Zoho starts a stand-in. It gives each message a MODSEQ of -1, as MailKit's ImapFolderFetch.cs
// notes, and its SMTP server files what it sends a second late, nylas/sync-engine#365.
func Zoho(t *testing.T) Server {
	special := Special{Sent: "Sent", Drafts: "Drafts", Archive: "Archive", Junk: "Spam", Trash: "Trash"}
	s := InProcess(t, Quirks{}).withFolders(t, special).FilingSentMailAfter(time.Second)
	condStore := regexp.MustCompile(` \(CONDSTORE\)| HIGHESTMODSEQ|HIGHESTMODSEQ | \(CHANGEDSINCE \d+\)`)
	return s.Behind(t, Habits{
		Greeting:     "svwall.zoho.com Zoho Mail IMAP4rev1 Server",
		Capabilities: "IMAP4rev1 UNSELECT CHILDREN XLIST IDLE MOVE ID AUTH=PLAIN SASL-IR UIDPLUS CONDSTORE",
		Command:      func(line string) string { return condStore.ReplaceAllString(line, "") },
		Response: func(line string) string {
			return strings.Replace(withModSeq(line), " FETCH (", " FETCH (MODSEQ (-1) ", 1)
		},
	})
}

// FilingSentMailAfter returns the server with an SMTP server that files what it sends.
func (s Server) FilingSentMailAfter(delay time.Duration) Server {
	s.filesSent = true
	s.filingDelay = delay
	return s
}

// QQ starts a stand-in. It answers any SEARCH with every message, jstedfast/MailKit#1143, which also has its capabilities.
func QQ(t *testing.T) Server {
	special := Special{Sent: "Sent Messages", Drafts: "Drafts", Archive: "Archive", Junk: "Junk", Trash: "Deleted Messages"}
	criteria := regexp.MustCompile(` SEARCH .*`)
	return InProcess(t, Quirks{}).withFolders(t, special).Behind(t, Habits{
		Greeting:     "QQMail IMAP4Server ready",
		Capabilities: "IMAP4rev1 XLIST MOVE IDLE CHILDREN ID UIDPLUS",
		Command:      func(line string) string { return criteria.ReplaceAllString(line, " SEARCH ALL") },
	})
}
