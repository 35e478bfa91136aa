package console

import (
	"net/url"

	"ambit/internal/access"
	"ambit/internal/gate"
	"ambit/internal/netguard"
	"ambit/internal/oauth"
	"ambit/internal/team"
)

type consentView struct {
	Limits      limitsView
	Client      oauth.Client
	Asked       []access.Permission
	Destination string // where the browser goes afterwards
	IsLocal     bool   // the destination is a program on the person's device
	IsKnown     bool   // the person has approved this app before
	Next        string // this page, to come back to as someone else
}

func showConsent(v *visit, account *gate.Account, request *oauth.Request) error {
	if request.Fault != nil {
		return v.redirect(request.Refuse())
	}
	apps, err := account.Admin().Team.Apps(v.ctx, v.person())
	if err != nil {
		return err
	}
	var earlier team.Credential
	for _, app := range apps {
		if app.ClientID == request.Client.ID {
			earlier = app
		}
	}
	limits, err := limitsForm(v, account, earlier)
	if err != nil {
		return err
	}
	return v.showLeaving("consent", "Connect "+request.Client.Name, consentView{
		Limits:      limits,
		Client:      request.Client,
		Asked:       request.Asked.List(),
		Destination: describeDestination(request.Redirect),
		IsLocal:     request.Redirect.Scheme != "https" || netguard.IsLoopback(request.Redirect.Host),
		IsKnown:     earlier.ID != "",
		Next:        v.request.URL.RequestURI(),
	})
}

// describeDestination leaves out the path, with which an app could pose as another site.
func describeDestination(redirect *url.URL) string {
	if redirect.Scheme == "https" {
		return redirect.Host
	}
	origin := url.URL{Scheme: redirect.Scheme, Host: redirect.Host}
	return origin.String()
}

func answerConsent(v *visit, account *gate.Account, request *oauth.Request) error {
	if v.form.asksForPreview() {
		v.form.keepsTyped = true
		return showConsent(v, account, request)
	}
	if request.Fault != nil || v.form.Get("decision") != "approve" {
		return v.redirect(request.Refuse())
	}
	limits, err := readLimits(v.form, account)
	if err != nil {
		return err
	}
	destination, err := request.Approve(v.ctx, account.Admin().SignIn, v.person(), limits)
	if err != nil {
		return err
	}
	return v.redirect(destination)
}
