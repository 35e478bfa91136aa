package imapsync

import (
	"context"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/fault"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/words"
)

const inbox = "INBOX"

// specialUses are the attributes of RFC 6154, by the role that each gives a folder.
var specialUses = map[index.Role]imap.MailboxAttr{
	index.Sent:    imap.MailboxAttrSent,
	index.Drafts:  imap.MailboxAttrDrafts,
	index.Archive: imap.MailboxAttrArchive,
	index.Junk:    imap.MailboxAttrJunk,
	index.Trash:   imap.MailboxAttrTrash,
}

// IsSpecialUse reports whether a setting can give a folder a role, and whether [Editor.MakeFolder] can make one for it.
func IsSpecialUse(role index.Role) bool { return specialUses[role] != "" }

// wellKnown are folded names, the likeliest first.
var wellKnown = map[index.Role][]string{
	index.Sent: {
		"sent", "sent items", "sent messages", "sent mail", "gesendet", "gesendete elemente", "gesendete objekte", "envoyes", "elements envoyes",
		"enviados", "elementos enviados", "posta inviata", "verzonden items", "отправленные", "已发送", "送信済み", "送信済みアイテム",
	},
	index.Drafts:  {"drafts", "draft", "entwurfe", "brouillons", "borradores", "rascunhos", "bozze", "concepten", "черновики", "草稿箱", "下書き"},
	index.Archive: {"archive", "archives", "archiv", "archivo", "archivio", "archief", "архив", "アーカイブ"},
	index.Junk: {
		"junk", "spam", "junk email", "junk e-mail", "junk mail", "bulk mail", "junk-e-mail", "courrier indesirable", "correo no deseado", "спам", "垃圾邮件", "迷惑メール",
	},
	index.Trash: {
		"trash", "deleted items", "deleted messages", "bin", "papierkorb", "geloschte elemente", "corbeille", "elements supprimes", "papelera",
		"lixeira", "cestino", "prullenbak", "корзина", "已删除", "ゴミ箱",
	},
}

// unsynced marks the folders that cannot be opened, and Gmail's views of mail that is in others.
var unsynced = []imap.MailboxAttr{imap.MailboxAttrNoSelect, imap.MailboxAttrNonExistent, imap.MailboxAttrFlagged, imap.MailboxAttrImportant}

// TryIMAP signs in to an account's IMAP server, and returns its folders with the roles that some settings would give them.
func TryIMAP(ctx context.Context, account remote.Account, settings map[string]string) (index.Folders, error) {
	client, err := account.DialIMAP(ctx, answerTimeout, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	folders, err := listFolders(client, settings)
	if err != nil {
		return nil, fault.Unavailable("cannot list the folders: %s", remote.Describe(err))
	}
	return folders, nil
}

// listFolders returns the server's folders, sorted, with the role of each.
func listFolders(c *imapclient.Client, settings map[string]string) (index.Folders, error) {
	caps := c.Caps()
	options := &imap.ListOptions{ReturnSpecialUse: caps.Has(imap.CapSpecialUse) && caps.Has(imap.CapListExtended)}
	listed, err := c.List("", "*", options).Collect()
	if err != nil {
		return nil, err
	}
	return withRoles(listed, settings), nil
}

// isLeftOut is true of the inbox too, which every mailbox has whether or not it is listed.
func isLeftOut(l *imap.ListData) bool {
	if strings.EqualFold(l.Mailbox, inbox) || strings.ContainsRune(l.Mailbox, 0) {
		return true
	}
	return slices.ContainsFunc(unsynced, func(a imap.MailboxAttr) bool { return slices.Contains(l.Attrs, a) })
}

// withRoles gives each role to at most one folder. A role goes by the settings, then by SPECIAL-USE, then by a well-known name.
func withRoles(listed []*imap.ListData, settings map[string]string) index.Folders {
	listed = slices.DeleteFunc(listed, isLeftOut)
	slices.SortFunc(listed, func(a, b *imap.ListData) int { return strings.Compare(a.Mailbox, b.Mailbox) })
	listed = slices.CompactFunc(listed, func(a, b *imap.ListData) bool { return a.Mailbox == b.Mailbox })

	folders := make(index.Folders, len(listed))
	folded := map[*imap.ListData]string{}
	for i, l := range listed {
		folders[i].Name = l.Mailbox
		folded[l] = words.Fold(strings.TrimPrefix(l.Mailbox, inbox+string(l.Delim)))
	}
	isGiven := map[index.Role]bool{}
	give := func(role index.Role, fits func(*imap.ListData) bool) {
		for i, l := range listed {
			if !isGiven[role] && folders[i].Role == "" && fits(l) {
				folders[i].Role = role
				isGiven[role] = true
			}
		}
	}
	for role, name := range settings {
		give(index.Role(role), func(l *imap.ListData) bool { return l.Mailbox == name })
	}
	give(index.All, func(l *imap.ListData) bool { return slices.Contains(l.Attrs, imap.MailboxAttrAll) })
	for _, role := range index.Roles {
		give(role, func(l *imap.ListData) bool { return slices.Contains(l.Attrs, specialUses[role]) })
	}
	for role, names := range wellKnown {
		for _, name := range names {
			give(role, func(l *imap.ListData) bool { return folded[l] == name })
		}
	}
	folders = append(folders, index.Folder{Name: inbox, Role: index.Inbox})
	folders.Sort()
	return folders
}
