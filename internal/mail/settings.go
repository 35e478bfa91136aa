package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"ambit/internal/access"
	"ambit/internal/connection"
	"ambit/internal/fault"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/store"
)

// Settings are those of a connection that are to be set. A zero field is left as it is.
type Settings struct {
	IMAP, SMTP         string // URLs
	Username, Password string
	Aliases            []string          // all of them
	Folders            map[string]string // names by role; "" unsets one
	NoSMTP             bool              // take the SMTP server away
	Rebuild            bool              // start the index afresh
}

func (s Settings) applyTo(was connection.Connection) (c connection.Connection, err error) {
	c = was
	if c.IMAP, err = remote.ParseURL("imap", cmp.Or(s.IMAP, c.IMAP)); err != nil {
		return c, fault.InField("imap", err)
	}
	if s.NoSMTP {
		c.SMTP = ""
	} else if s.SMTP != "" {
		if c.SMTP, err = remote.ParseURL("smtp", s.SMTP); err != nil {
			return c, fault.InField("smtp", err)
		}
	}
	if s.Password != "" {
		c.Provider = ""
	}
	c.Username = cmp.Or(strings.TrimSpace(s.Username), c.Username)
	if s.Rebuild || c.IMAP != was.IMAP || c.Username != was.Username { // another mailbox may have the same UIDs
		c.IndexID = store.NewID()
	}
	if s.Aliases != nil {
		c.Aliases = nil
	}
	for _, text := range s.Aliases {
		alias, err := access.ParseAddress(text)
		if err != nil {
			return c, fault.InField("alias", err)
		} else if alias != c.Address && !slices.Contains(c.Aliases, alias) {
			c.Aliases = append(c.Aliases, alias)
		}
	}
	c.Folders = map[string]string{}
	maps.Copy(c.Folders, was.Folders)
	for name, folder := range s.Folders {
		role := roleNamed(name)
		if imapsync.SpecialUses[role] == "" {
			return c, fmt.Errorf("%q is not a role of a folder; those are: sent, drafts, archive, junk, trash", name)
		} else if c.Folders[string(role)] = folder; folder == "" {
			delete(c.Folders, string(role))
		}
	}
	return c, nil
}

// try signs in to both servers, and names each that fails.
func try(ctx context.Context, account remote.Account, folders map[string]string) error {
	smtpErr := make(chan error, 1)
	go func() { smtpErr <- blame("smtp", trySMTP(ctx, account)) }()
	return errors.Join(blame("imap", tryIMAP(ctx, account, folders)), <-smtpErr)
}

func blame(server string, err error) error {
	if unusable, ok := errors.AsType[*remote.Error](err); ok && unusable.Refused {
		return fault.InField("password", err)
	}
	return fault.InField(server, err)
}

func trySMTP(ctx context.Context, account remote.Account) error {
	if account.SMTP == "" {
		return nil
	}
	client, err := account.DialSMTP(ctx)
	if err == nil && client.Quit() != nil {
		client.Close()
	}
	return err
}

func tryIMAP(ctx context.Context, account remote.Account, settings map[string]string) error {
	client, err := account.DialIMAP(ctx, time.Minute, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	folders, err := imapsync.ListFolders(client, settings)
	if err != nil {
		return fmt.Errorf("cannot list the folders: %s", remote.Describe(err))
	}
	for role, name := range settings {
		if !slices.ContainsFunc(folders, func(f index.Folder) bool { return f.Name == name && string(f.Role) == role }) {
			return fmt.Errorf("there is no folder %q to be %s; the folders are: %s", name, role, folderNames(folders))
		}
	}
	return nil
}
