package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ambit/internal/access"
	"ambit/internal/connection"
	"ambit/internal/fault"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/store"
)

// Settings are what is to be set of a connection. A zero field is left as it is.
type Settings struct {
	IMAP, SMTP         string // URLs
	Username, Password string
	Aliases            []string          // all of them
	Folders            map[string]string // names by role; "" unsets one
	NoSMTP             bool              // take the SMTP server away
	Rebuild            bool              // start the index afresh
}

// applyTo returns a connection with the settings, if they are well formed.
func (s Settings) applyTo(before connection.Connection) (connection.Connection, error) {
	after := before
	var err error
	after.IMAP, err = remote.ParseURL("imap", cmp.Or(s.IMAP, before.IMAP))
	if err != nil {
		return connection.Connection{}, fault.InField("imap", err)
	}
	after.SMTP, err = s.smtpOf(before)
	if err != nil {
		return connection.Connection{}, fault.InField("smtp", err)
	}
	after.Aliases, err = s.aliasesOf(before)
	if err != nil {
		return connection.Connection{}, fault.InField("alias", err)
	}
	after.Folders, err = s.foldersOf(before)
	if err != nil {
		return connection.Connection{}, err
	}
	if s.Password != "" {
		after.Provider = ""
	}
	after.Username = cmp.Or(strings.TrimSpace(s.Username), before.Username)
	isAnotherMailbox := after.IMAP != before.IMAP || after.Username != before.Username // which may have the same UIDs
	if s.Rebuild || isAnotherMailbox {
		after.IndexID = store.NewID()
	}
	return after, nil
}

func (s Settings) smtpOf(before connection.Connection) (string, error) {
	if s.NoSMTP {
		return "", nil
	}
	if s.SMTP == "" {
		return before.SMTP, nil
	}
	return remote.ParseURL("smtp", s.SMTP)
}

func (s Settings) aliasesOf(before connection.Connection) ([]string, error) {
	if s.Aliases == nil {
		return before.Aliases, nil
	}
	var aliases []string
	for _, text := range s.Aliases {
		alias, err := access.ParseAddress(text)
		if err != nil {
			return nil, err
		}
		if alias != before.Address && !slices.Contains(aliases, alias) {
			aliases = append(aliases, alias)
		}
	}
	return aliases, nil
}

func (s Settings) foldersOf(before connection.Connection) (map[string]string, error) {
	folders := map[string]string{}
	maps.Copy(folders, before.Folders)
	for name, folder := range s.Folders {
		role := roleNamed(name)
		if !imapsync.IsSpecialUse(role) {
			return nil, fault.Invalid("%q is not a role of a folder; those are: sent, drafts, archive, junk, trash", name)
		}
		if folder == "" {
			delete(folders, string(role))
			continue
		}
		folders[string(role)] = folder
	}
	return folders, nil
}

// try signs in to both servers at once, and names each that fails.
func try(ctx context.Context, account remote.Account, folders map[string]string) error {
	smtpErr := make(chan error, 1)
	go func() { smtpErr <- account.TrySMTP(ctx) }()
	imapErr := tryIMAP(ctx, account, folders)
	return errors.Join(blame("imap", imapErr), blame("smtp", <-smtpErr))
}

// blame makes a failure to use a server the fault of a setting: the password if that was refused, and otherwise the server's URL.
func blame(server string, err error) error {
	if err == nil {
		return nil
	}
	field := server
	if unusable, ok := errors.AsType[*remote.Error](err); ok && unusable.Refused {
		field = "password"
	}
	return fault.InField(field, &TryError{cause: err})
}

// A TryError is settings that are well formed, and do not work on their servers.
type TryError struct{ cause error }

func (e *TryError) Error() string { return e.cause.Error() }
func (e *TryError) Unwrap() error { return e.cause }

// Kind makes it a [fault.Error]. It is a mistake in a form, since other settings may work.
func (e *TryError) Kind() fault.Kind { return fault.KindInvalid }

// tryIMAP also checks that each folder which the settings give a role is there.
func tryIMAP(ctx context.Context, account remote.Account, settings map[string]string) error {
	folders, err := imapsync.TryIMAP(ctx, account, settings)
	if err != nil {
		return err
	}
	for role, name := range settings {
		if slices.ContainsFunc(folders, func(f index.Folder) bool { return f.Name == name && string(f.Role) == role }) {
			continue
		}
		missing := fmt.Sprintf("there is no folder %q to be %s", name, role)
		return fault.Quoting(missing, fault.Invalid("%s; the folders are: %s", missing, folderNames(folders)))
	}
	return nil
}
