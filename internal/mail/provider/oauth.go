package provider

import (
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/endpoints"
)

// An OAuth is a provider whose mailboxes are signed in to with XOAUTH2, through the operator's own OAuth client.
type OAuth struct {
	ID, Name   string
	IMAP, SMTP string // URLs
	oauth2.Config
	Consent []oauth2.AuthCodeOption // what makes it give a refresh token
}

// Google returns the provider of Gmail and Google Workspace.
func Google(clientID, clientSecret string) OAuth {
	return OAuth{
		ID:   "google",
		Name: "Google",
		IMAP: "imaps://imap.gmail.com:993",
		SMTP: "smtps://smtp.gmail.com:465",
		Config: oauth2.Config{
			ClientID:     clientID,
			ClientSecret: clientSecret,
			Scopes:       []string{"https://mail.google.com/"},
			Endpoint: oauth2.Endpoint{
				AuthURL:   "https://accounts.google.com/o/oauth2/v2/auth",
				TokenURL:  "https://oauth2.googleapis.com/token",
				AuthStyle: oauth2.AuthStyleInParams,
			},
		},
		Consent: []oauth2.AuthCodeOption{oauth2.AccessTypeOffline, oauth2.ApprovalForce},
	}
}

// Microsoft returns the provider of Microsoft 365 and Outlook.com. The tenant is "common" unless the client is for a single tenant.
func Microsoft(clientID, clientSecret, tenant string) OAuth {
	endpoint := endpoints.AzureAD(tenant)
	endpoint.AuthStyle = oauth2.AuthStyleInParams
	return OAuth{
		ID:   "microsoft",
		Name: "Microsoft",
		IMAP: "imaps://outlook.office365.com:993",
		SMTP: "smtp://smtp.office365.com:587",
		Config: oauth2.Config{
			ClientID:     clientID,
			ClientSecret: clientSecret,
			Scopes:       []string{"offline_access", "https://outlook.office.com/IMAP.AccessAsUser.All", "https://outlook.office.com/SMTP.Send"},
			Endpoint:     endpoint,
		},
	}
}
