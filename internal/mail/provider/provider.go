// Package provider holds what is known of the common mail providers. It does no I/O.
package provider

import (
	"net"
	"net/url"
	"slices"
	"strings"
)

// A Provider is a mail service. The zero Provider is one of which nothing is known.
type Provider struct {
	Name       string
	IMAP, SMTP string // URLs
	Password   string // what its users need to know of which password to give

	DailyDownload int64      // bytes that are safe to download in a day, or 0 for any number
	LabelPrefix   string     // what the names of its label folders start with, if only some of its folders are labels
	FilesSentLate bool       // it may put its own copy of a message in Sent, a moment after it was sent
	NotMail       [][]string // for each of its folders that holds no mail, the names that the folder may have
	Caveats       []string   // what does not work there, each as a sentence

	domains   string   // of its addresses, between spaces
	filesSent []string // the SMTP hosts that always put what they send in Sent

	// Any one of these shows that an IMAP server is the provider's.
	hosts      string // their domains, between spaces
	greeting   string // a part of it
	capability string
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

// Recognise returns the provider of an IMAP server, by its host or by how it presents itself.
func Recognise(host, greeting string, hasCapability func(string) bool) Provider {
	isUnder := func(domain string) bool { return strings.HasSuffix(host, "."+domain) }
	for _, p := range known {
		switch {
		case slices.ContainsFunc(strings.Fields(p.hosts), isUnder),
			p.greeting != "" && strings.Contains(greeting, p.greeting),
			p.capability != "" && hasCapability(p.capability):
			return p
		}
	}
	return Provider{}
}

// FilesSentMail reports whether the SMTP server at a URL always puts what it sends in Sent.
func FilesSentMail(smtpURL string) bool {
	u, err := url.Parse(smtpURL)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(known, func(p Provider) bool { return slices.Contains(p.filesSent, u.Hostname()) })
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
