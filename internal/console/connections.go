package console

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/oauth2"

	"ambit/internal/access"
	"ambit/internal/connection"
	"ambit/internal/gate"
	"ambit/internal/mail"
	"ambit/internal/mail/provider"
)

const providerCallback = "/connect/callback"

type mailboxesView struct {
	Connections []mail.Connection
	Workspace   access.Workspace
}

func showMailboxes(v *visit, w *gate.Workspace) error {
	connections, err := w.Account.Admin().Mail.Connections(v.ctx, w.Ceiling.Name())
	if err != nil {
		return err
	}
	return v.show("mailboxes", "Mailboxes", mailboxesView{Connections: connections, Workspace: w.Ceiling})
}

type connectionView struct {
	Connection connection.Connection // zero for a new one
	Providers  []provider.OAuth
	IsOwner    bool
	SentCopies []string
	Addresses  []string // each may have a name and a signature
}

func showConnectionForm(v *visit, w *gate.Workspace, title string, c connection.Connection) error {
	data := connectionView{
		Connection: c,
		Providers:  w.Account.Admin().Mail.Providers(),
		IsOwner:    w.Ceiling.Role() == access.Owner,
		SentCopies: []string{string(connection.CopyAuto), string(connection.CopyAlways), string(connection.CopyNever)},
	}
	if c.ID != "" {
		data.Addresses = append([]string{c.Address}, c.Aliases...)
	}
	if len(data.Providers) > 0 {
		return v.showLeaving("connection", title, data)
	}
	return v.show("connection", title, data)
}

func showNewConnection(v *visit, w *gate.Workspace) error {
	v.form.fill(url.Values{"grant": tick(true)})
	return showConnectionForm(v, w, "Connect a mailbox", connection.Connection{})
}

func showConnection(v *visit, w *gate.Workspace) error {
	c, err := w.Account.Admin().Mail.FindConnection(v.ctx, w.Ceiling.Name(), v.query("address"))
	if err != nil {
		return err
	}
	values := url.Values{
		"imap":     {c.IMAP},
		"smtp":     {c.SMTP},
		"username": {c.Username},
		"alias":    {strings.Join(c.Aliases, ", ")},

		"smtp-username":  {c.SMTPUsername},
		"sent-copy":      {string(c.SentCopy)},
		"daily-download": {mail.DailyDownloadText(c)},
		"since":          {c.Since},
		"skip-folder":    {strings.Join(c.SkipFolders, "\n")},
	}
	for address, id := range c.Identities {
		values.Set(namePrefix+address, id.Name)
		values.Set(signaturePrefix+address, id.Signature)
	}
	v.form.fill(values)
	return showConnectionForm(v, w, c.Address, c)
}

func readSettings(f *form) mail.Settings {
	return mail.Settings{
		IMAP:         provider.URL("imap", f.text("imap")),
		SMTP:         provider.URL("smtp", f.text("smtp")),
		NoSMTP:       f.has("smtp") && f.text("smtp") == "",
		Username:     f.text("username"),
		SMTPUsername: f.ifSent("smtp-username"),
		Password:     f.Get("password"),
		Aliases:      f.list("alias"),
		Rebuild:      f.has("rebuild"),
		Choices:      readChoices(f),
	}
}

// The fields of an address's name and signature have the address after these.
const (
	namePrefix      = "name-"
	signaturePrefix = "signature-"
)

// readIdentities passes over an alias that the same form takes away.
func readIdentities(f *form, c connection.Connection, s *mail.Settings) {
	s.Names = map[string]string{}
	s.Signatures = map[string]string{}
	for _, address := range append([]string{c.Address}, c.Aliases...) {
		isKept := address == c.Address || s.Aliases == nil || slices.ContainsFunc(s.Aliases, func(alias string) bool { return strings.EqualFold(alias, address) })
		if isKept && f.has(namePrefix+address) {
			s.Names[address] = f.text(namePrefix + address)
			s.Signatures[address] = f.lines(signaturePrefix + address)
		}
	}
}

func readChoices(f *form) mail.Choices {
	s := mail.Choices{SentCopy: f.text("sent-copy"), DailyDownload: f.ifSent("daily-download"), Since: f.ifSent("since")}
	if f.has("skip-folder") {
		s.SkipFolders = strings.Split(f.lines("skip-folder"), "\n")
	}
	return s
}

// withKnownServers fills in the servers of a well-known provider, if no IMAP server was typed.
func withKnownServers(s mail.Settings, address string) mail.Settings {
	known, isKnown := provider.Of(address)
	if !isKnown || s.IMAP != "" {
		return s
	}
	s.IMAP = known.IMAP
	s.SMTP = cmp.Or(s.SMTP, known.SMTP)
	s.NoSMTP = false
	return s
}

func addConnection(v *visit, w *gate.Workspace) error {
	admin := w.Account.Admin().Mail
	c, err := admin.NewConnection(v.ctx, w.Ceiling.Name(), v.form.text("address"))
	if err != nil {
		return err
	}
	if v.form.has("provider") {
		return startProvider(v, w, c.Address)
	}
	settings := withKnownServers(readSettings(v.form), c.Address)
	if err := admin.AddConnection(v.ctx, w.Ceiling.Name(), c.Address, settings); err != nil {
		return err
	}
	return finishAdding(v, w, c.Address, v.form.has("grant"))
}

// finishAdding grants a new mailbox to the person if they asked for that, and goes on to the list of mailboxes.
func finishAdding(v *visit, w *gate.Workspace, address string, wantsGrant bool) error {
	list := workspacePath(w.Ceiling)
	if wantsGrant {
		if err := w.Account.Admin().Team.GrantAddress(v.ctx, w.Ceiling.Name(), v.person(), access.Pattern(address)); err != nil {
			return err
		}
		return v.done(list, "saved")
	}
	if !w.Ceiling.Oversees(address) {
		return v.done(list, "ungranted")
	}
	return v.done(list, "saved")
}

func setConnection(v *visit, w *gate.Workspace) error {
	admin := w.Account.Admin().Mail
	c, err := admin.FindConnection(v.ctx, w.Ceiling.Name(), v.query("address"))
	if err != nil {
		return err
	}
	if v.form.has("provider") {
		return startProvider(v, w, c.Address)
	}
	settings := readSettings(v.form)
	readIdentities(v.form, c, &settings)
	if err := admin.SetConnection(v.ctx, w.Ceiling.Name(), c.Address, settings); err != nil {
		return err
	}
	return v.done(workspacePath(w.Ceiling), "saved")
}

func testConnection(v *visit, w *gate.Workspace) error {
	checkup, err := w.Account.Admin().Mail.Test(v.ctx, w.Ceiling.Name(), v.query("address"))
	if err != nil {
		return err
	}
	return v.show("checkup", "Test of "+v.query("address"), checkup)
}

func removeConnection(v *visit, w *gate.Workspace) error {
	if err := w.Account.Admin().Mail.RemoveConnection(v.ctx, w.Ceiling.Name(), v.query("address")); err != nil {
		return err
	}
	return v.done(workspacePath(w.Ceiling), "removed")
}

// findProvider returns a provider that sends the browser back to this server.
func findProvider(v *visit, w *gate.Workspace, id string) (provider.OAuth, error) {
	p, err := find(w.Account.Admin().Mail.Providers(), func(p provider.OAuth) bool { return p.ID == id })
	if err != nil {
		return provider.OAuth{}, err
	}
	p.RedirectURL = v.absolute(providerCallback)
	return p, nil
}

func startProvider(v *visit, w *gate.Workspace, address string) error {
	p, err := findProvider(v, w, v.form.Get("provider"))
	if err != nil {
		return err
	}
	f := flow{
		Provider:  p.ID,
		Workspace: w.Ceiling.ID(),
		Address:   address,
		Person:    v.form.text("smtp-username"),
		Choices:   readChoices(v.form),
		Grant:     v.form.has("grant"),
	}
	if err := f.Choices.Check(); err != nil {
		return err
	}
	options := []oauth2.AuthCodeOption{oauth2.SetAuthURLParam("login_hint", cmp.Or(f.Person, address))}
	options = append(options, p.Consent...)
	return v.startFlow(f, p.Config, options...)
}

func finishProvider(v *visit, w *gate.Workspace, f flow) error {
	p, err := findProvider(v, w, f.Provider)
	if err != nil {
		return err
	}
	token, err := v.exchangeCode(f, p.Config)
	if err != nil {
		return err
	}
	grant := mail.Grant{Provider: p, Token: token, Person: f.Person}
	if err := w.Account.Admin().Mail.Connect(v.ctx, w.Ceiling.Name(), f.Address, grant, f.Choices); err != nil {
		return err
	}
	return finishAdding(v, w, f.Address, f.Grant)
}
