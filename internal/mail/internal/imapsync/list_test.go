package imapsync

import (
	"testing"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/testkit"
)

func TestWellKnownNamesOfTrashAreKnown(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"Gelöschte Objekte", "Deleted", "INBOX.deleted items", "Удалённые", "已删除"} {
		trash, _ := withRoles([]*imap.ListData{{Mailbox: name, Delim: '.'}}, nil).WithRole("trash")
		testkit.Equal(t, trash.Name, name)
	}
}

func TestEachRoleGoesToOneFolder(t *testing.T) {
	t.Parallel()
	folder := func(name string, attributes ...imap.MailboxAttr) *imap.ListData {
		return &imap.ListData{Mailbox: name, Delim: '.', Attrs: attributes}
	}
	listed := []*imap.ListData{
		folder("Sent"),
		folder("Outgoing", imap.MailboxAttrSent),
		folder("Posted", imap.MailboxAttrSent),
		folder("Bin", imap.MailboxAttrTrash),
		folder("Chosen"),
		folder("Chosen"),
		folder("INBOX.Entwürfe"),
		folder("Spam"),
		folder("Junk"),
		folder("Everything", imap.MailboxAttrAll),
		folder("Starred", imap.MailboxAttrFlagged),
		folder("Parent", imap.MailboxAttrNoSelect),
		folder("Inbox"),
	}
	var got []string
	for _, f := range withRoles(listed, map[string]string{"trash": "Chosen"}) {
		got = append(got, f.Name+"="+string(f.Role))
	}
	testkit.Equal(t, got, []string{
		"INBOX=inbox", "Outgoing=sent", "INBOX.Entwürfe=drafts", "Bin=", "Posted=", "Sent=", "Spam=", "Everything=all", "Junk=junk", "Chosen=trash",
	})
}
