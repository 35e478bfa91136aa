package mail

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/message"
	"ambit/internal/words"
)

// A Folder is a row of the list of folders.
type Folder struct {
	Name     string `json:"name"`
	Role     string `json:"role,omitempty"`
	Messages int    `json:"messages"`
	Unread   int    `json:"unread"`
}

// Folders lists the folders, the inbox first, with what the index holds of each.
func (m *Mailbox) Folders(ctx context.Context) ([]Folder, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, err
	}
	stored, err := m.index.Folders(ctx)
	if err != nil {
		return nil, err
	}
	folders := []Folder{}
	for _, f := range stored {
		count, err := m.index.Count(ctx, f)
		if err != nil {
			return nil, err
		}
		folders = append(folders, Folder{Name: message.Visible(f.Name), Role: string(f.Role), Messages: count.Messages, Unread: count.Unread})
	}
	return folders, nil
}

// roleNamed returns the role that has a name, or "".
func roleNamed(name string) index.Role {
	role := index.Role(strings.ToLower(strings.TrimSpace(name)))
	if role == "spam" {
		return index.Junk
	}
	if !slices.Contains(index.Roles, role) {
		return ""
	}
	return role
}

// findFolder returns the folder that a caller means by a name or a role.
func findFolder(folders index.Folders, name string) (index.Folder, bool) {
	role := roleNamed(name)
	folded := words.Fold(strings.TrimSpace(name))
	bestFirst := []func(index.Folder) bool{
		func(f index.Folder) bool { return role != "" && string(f.Role) == name }, // a role, in lower case
		func(f index.Folder) bool { return f.Name == name },
		func(f index.Folder) bool { return role != "" && f.Role == role },
		func(f index.Folder) bool { return role == index.Archive && f.Role == index.All }, // Gmail's archive is All Mail
		func(f index.Folder) bool { return words.Fold(message.Visible(f.Name)) == folded },
	}
	for _, fits := range bestFirst {
		if i := slices.IndexFunc(folders, fits); i >= 0 {
			return folders[i], true
		}
	}
	return index.Folder{}, false
}

// noSuchFolder lists the folders that there are, to a caller who may read them.
func (m *Mailbox) noSuchFolder(folders index.Folders, name string) error {
	err := m.notFound(fmt.Sprintf("folder %q", words.Shorten(name, 100)))
	if m.mayKnowFolders() {
		err = fmt.Errorf("%w (the folders are: %s)", err, folderNames(folders))
	}
	if s := m.Status(); !s.Syncing && m.index.State.LeftOut != "" {
		err = fmt.Errorf("%w. %s", err, s.Warning)
	}
	return fault.Quoting("folder not found", err)
}

func folderNames(folders index.Folders) string {
	var names []string
	for _, f := range folders {
		names = append(names, message.Visible(f.Name))
	}
	return words.Shorten(strings.Join(names, ", "), 2000)
}
