// Package provider holds what is known of the common mail providers. It does no I/O.
package provider

import (
	"net"
	"net/url"
	"slices"
	"strings"
)

// A Provider is a mail service.
type Provider struct {
	Name       string
	IMAP, SMTP string // URLs
	Password   string // what its users need to know of which password to give

	domains   string   // of its addresses, between spaces
	filesSent []string // the SMTP hosts that put what they send in Sent
}

const appPassword = "needs an app password, made in the account's security settings, and not the usual one"

var known = []Provider{
	{
		Name:      "Gmail",
		IMAP:      "imaps://imap.gmail.com",
		SMTP:      "smtps://smtp.gmail.com",
		Password:  appPassword,
		domains:   "gmail.com googlemail.com",
		filesSent: []string{"smtp.gmail.com", "smtp.googlemail.com"},
	},
	{
		Name:      "Outlook.com",
		IMAP:      "imaps://outlook.office365.com",
		SMTP:      "smtp://smtp-mail.outlook.com",
		Password:  "has turned off signing in with a password for most accounts",
		domains:   "outlook.com hotmail.com live.com msn.com hotmail.co.uk hotmail.fr outlook.de",
		filesSent: []string{"smtp-mail.outlook.com", "smtp.office365.com"},
	},
	{
		Name:     "Yahoo",
		IMAP:     "imaps://imap.mail.yahoo.com",
		SMTP:     "smtps://smtp.mail.yahoo.com",
		Password: appPassword,
		domains:  "yahoo.com yahoo.co.uk yahoo.de yahoo.fr ymail.com rocketmail.com",
	},
	{
		Name:     "AOL",
		IMAP:     "imaps://imap.aol.com",
		SMTP:     "smtps://smtp.aol.com",
		Password: appPassword,
		domains:  "aol.com",
	},
	{
		Name:     "iCloud",
		IMAP:     "imaps://imap.mail.me.com",
		SMTP:     "smtp://smtp.mail.me.com",
		Password: appPassword,
		domains:  "icloud.com me.com mac.com",
	},
	{
		Name:     "Fastmail",
		IMAP:     "imaps://imap.fastmail.com",
		SMTP:     "smtps://smtp.fastmail.com",
		Password: appPassword,
		domains:  "fastmail.com fastmail.fm",
	},
	{
		Name:     "Zoho",
		IMAP:     "imaps://imap.zoho.com",
		SMTP:     "smtps://smtp.zoho.com",
		Password: "needs IMAP turned on in its settings",
		domains:  "zoho.com zohomail.com",
	},
	{
		Name:     "GMX",
		IMAP:     "imaps://imap.gmx.net",
		SMTP:     "smtps://mail.gmx.net",
		Password: "needs IMAP turned on in its settings",
		domains:  "gmx.net gmx.de gmx.at gmx.ch",
	},
	{
		Name:     "WEB.DE",
		IMAP:     "imaps://imap.web.de",
		SMTP:     "smtp://smtp.web.de",
		Password: "needs IMAP turned on in its settings",
		domains:  "web.de",
	},
	{
		Name:     "Yandex",
		IMAP:     "imaps://imap.yandex.com",
		SMTP:     "smtps://smtp.yandex.com",
		Password: appPassword,
		domains:  "yandex.com yandex.ru",
	},
	{
		Name:     "Mail.ru",
		IMAP:     "imaps://imap.mail.ru",
		SMTP:     "smtps://smtp.mail.ru",
		Password: appPassword,
		domains:  "mail.ru",
	},
	{
		Name:     "QQ Mail",
		IMAP:     "imaps://imap.qq.com",
		SMTP:     "smtps://smtp.qq.com",
		Password: "needs the authorisation code from its settings",
		domains:  "qq.com foxmail.com",
	},
	{
		Name:     "NetEase",
		IMAP:     "imaps://imap.163.com",
		SMTP:     "smtps://smtp.163.com",
		Password: "needs the authorisation code from its settings",
		domains:  "163.com",
	},
}

// Of returns the provider of an address in lower case, if it is a known one.
func Of(address string) (Provider, bool) {
	_, domain, _ := strings.Cut(address, "@")
	for _, p := range known {
		if slices.Contains(strings.Fields(p.domains), domain) {
			return p, true
		}
	}
	return Provider{}, false
}

// FilesSentMail reports whether the SMTP server at a URL puts what it sends in Sent.
func FilesSentMail(smtpURL string) bool {
	u, err := url.Parse(smtpURL)
	return err == nil && slices.ContainsFunc(known, func(p Provider) bool { return slices.Contains(p.filesSent, u.Hostname()) })
}

// URL lets the host of an "imap" or "smtp" server stand for its URL: with TLS, unless the port is a usual one for STARTTLS.
func URL(protocol, typed string) string {
	_, port, _ := net.SplitHostPort(typed)
	switch {
	case typed == "" || strings.Contains(typed, "://"):
		return typed
	case port == "143" || port == "587" || port == "25":
		return protocol + "://" + typed
	}
	return protocol + "s://" + typed
}
