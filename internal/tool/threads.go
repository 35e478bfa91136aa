package tool

import (
	"context"
	"fmt"

	"ambit/internal/access"
	"ambit/internal/gate"
	"ambit/internal/mail"
)

func readingTools() []*gate.Tool {
	return []*gate.Tool{
		gate.MailboxTool(listFolders, gate.Info{
			Name:        "listFolders",
			Title:       "List folders",
			Description: "List a mailbox's folders, with the role of each (inbox, sent, drafts, archive, junk, trash) and its counts of messages.",
			Needs:       needs(access.ThreadsRead),
			ReadOnly:    true,
		}),
		gate.MailboxTool(listThreads, gate.Info{
			Name:  "listThreads",
			Title: "List or search email",
			Description: "List or search email threads, newest first: the inbox by default, and every folder but Junk and Trash with a query. " +
				"Search matches whole words, in attached documents too. While syncing is true, mail may be missing. Read a thread with getThread.",
			Needs:     needs(access.ThreadsRead),
			ReadOnly:  true,
			OpenWorld: true,
		}),
		gate.MailboxTool(getThread, gate.Info{
			Name:        "getThread",
			Title:       "Read an email thread",
			Description: "Read an email thread, oldest message first, as text. A long one comes in pages. This marks nothing as read.",
			Needs:       needs(access.ThreadsRead),
			ReadOnly:    true,
			OpenWorld:   true,
		}),
	}
}

type foldersOutput struct {
	Connection string `json:"connection"`
	mail.Status
	Folders []mail.Folder `json:"folders"`
}

func listFolders(ctx context.Context, box *gate.Mailbox, _ onConnection) (foldersOutput, error) {
	folders, err := box.Mail.Folders(ctx)
	return foldersOutput{Connection: box.Address(), Status: box.Mail.Status(), Folders: folders}, err
}

type listInput struct {
	Folder string `json:"folder,omitempty" jsonschema:"A name or role from listFolders."`
	Query  string `json:"query,omitempty" jsonschema:"Words, \"a phrase\", -not, OR, (groups), from: to: cc: subject: filename: in: label: is:unread is:starred is:list has:attachment after:2026-01-31 before: (UTC)."`
	Limit  int    `json:"limit,omitempty" jsonschema:"20 by default, 100 at most."`
	Cursor string `json:"cursor,omitempty" jsonschema:"The nextCursor of the page before."`
	onConnection
}

type listOutput struct {
	Connection string `json:"connection"`
	mail.Status
	Notice     string         `json:"notice"`
	NextCursor string         `json:"nextCursor,omitempty"`
	Threads    []mail.Summary `json:"threads"`
}

func listThreads(ctx context.Context, box *gate.Mailbox, in listInput) (listOutput, error) {
	threads, next, err := box.Mail.Threads(ctx, mail.Listing{Folder: in.Folder, Query: in.Query, Cursor: in.Cursor, Limit: in.Limit})
	if err != nil {
		return listOutput{}, err
	}
	detail := fmt.Sprintf("threads=%d", len(threads))
	if in.Folder != "" {
		detail += fmt.Sprintf(" folder=%q", in.Folder)
	}
	box.Report.SetDetail(detail)
	return listOutput{Connection: box.Address(), Status: box.Mail.Status(), Notice: untrusted, NextCursor: next, Threads: threads}, nil
}

type threadInput struct {
	ThreadID string `json:"threadId" jsonschema:"An id from listThreads."`
	Cursor   string `json:"cursor,omitempty" jsonschema:"The nextCursor of the page before."`
	onConnection
}

func (in threadInput) Target() gate.Target { return in.targetOf(in.ThreadID) }
func (in threadInput) Detail() string      { return in.ThreadID }

type threadOutput struct {
	Connection string `json:"connection"`
	mail.Status
	Notice string `json:"notice"`
	mail.Thread
}

func getThread(ctx context.Context, box *gate.Mailbox, in threadInput) (threadOutput, error) {
	thread, err := box.Mail.Thread(ctx, in.ThreadID, in.Cursor)
	return threadOutput{Connection: box.Address(), Status: box.Mail.Status(), Notice: untrusted, Thread: thread}, err
}
