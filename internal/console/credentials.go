package console

import (
	"ambit/internal/clients"
	"ambit/internal/gate"
	"ambit/internal/team"
)

const (
	appsPath = "/account/apps"
	keysPath = "/account/keys"
)

type appsView struct {
	Apps     []team.Credential
	Endpoint string
}

func showApps(v *visit, account *gate.Account) error {
	apps, err := account.Admin().Team.Apps(v.ctx, v.person())
	if err != nil {
		return err
	}
	return v.show("apps", "Connected apps", appsView{Apps: apps, Endpoint: v.absolute("/mcp")})
}

func showKeys(v *visit, account *gate.Account) error {
	keys, err := account.Admin().Team.Keys(v.ctx, v.person())
	if err != nil {
		return err
	}
	return v.show("keys", "API keys", keys)
}

// findApp returns the person's app whose id is in the path.
func findApp(v *visit, account *gate.Account) (team.Credential, error) {
	apps, err := account.Admin().Team.Apps(v.ctx, v.person())
	if err != nil {
		return team.Credential{}, err
	}
	return findCredential(v, apps)
}

// findKey returns the person's key whose id is in the path.
func findKey(v *visit, account *gate.Account) (team.Credential, error) {
	keys, err := account.Admin().Team.Keys(v.ctx, v.person())
	if err != nil {
		return team.Credential{}, err
	}
	return findCredential(v, keys)
}

func findCredential(v *visit, all []team.Credential) (team.Credential, error) {
	id := v.request.PathValue("id")
	return find(all, func(c team.Credential) bool { return string(c.ID) == id })
}

type credentialView struct {
	Limits limitsView
	IsNew  bool
	IsKey  bool
}

func showApp(v *visit, account *gate.Account) error {
	app, err := findApp(v, account)
	if err != nil {
		return err
	}
	limits, err := limitsForm(v, account, app)
	if err != nil {
		return err
	}
	return v.show("credential", "Limits of "+app.Name, credentialView{Limits: limits})
}

func showKey(v *visit, account *gate.Account) error {
	key, err := findKey(v, account)
	if err != nil {
		return err
	}
	limits, err := keyLimitsForm(v, account, key)
	if err != nil {
		return err
	}
	return v.show("credential", "Limits of "+key.Name, credentialView{Limits: limits, IsKey: true})
}

func showNewKey(v *visit, account *gate.Account) error {
	limits, err := keyLimitsForm(v, account, team.Credential{})
	if err != nil {
		return err
	}
	return v.show("credential", "New API key", credentialView{Limits: limits, IsNew: true, IsKey: true})
}

func setApp(v *visit, account *gate.Account) error {
	if v.form.asksForPreview() {
		v.form.keepsTyped = true
		return showApp(v, account)
	}
	app, err := findApp(v, account)
	if err != nil {
		return err
	}
	limits, err := readLimits(v.form, account)
	if err != nil {
		return err
	}
	if err := account.Admin().Team.SetLimits(v.ctx, v.person(), app.ID, limits); err != nil {
		return err
	}
	return v.done(appsPath, "saved")
}

func setKey(v *visit, account *gate.Account) error {
	if v.form.asksForPreview() {
		v.form.keepsTyped = true
		return showKey(v, account)
	}
	key, err := findKey(v, account)
	if err != nil {
		return err
	}
	limits, err := readKeyLimits(v.form, account)
	if err != nil {
		return err
	}
	if err := account.Admin().Team.SetLimits(v.ctx, v.person(), key.ID, limits); err != nil {
		return err
	}
	return v.done(keysPath, "saved")
}

func createKey(v *visit, account *gate.Account) error {
	if v.form.asksForPreview() {
		v.form.keepsTyped = true
		return showNewKey(v, account)
	}
	limits, err := readKeyLimits(v.form, account)
	if err != nil {
		return err
	}
	key, _, err := account.Admin().Team.CreateKey(v.ctx, v.person(), v.form.Get("name"), limits)
	if err != nil {
		return err
	}
	return v.show("secret", "Your new key", secretView{
		Text:     key,
		About:    "Copy it now. It cannot be shown again.",
		Back:     keysPath,
		Settings: clients.HTTP(v.absolute("/mcp"), key),
	})
}

func removeApp(v *visit, account *gate.Account) error {
	app, err := findApp(v, account)
	if err != nil {
		return err
	}
	if err := account.Admin().Team.RemoveApp(v.ctx, v.person(), app.Name); err != nil {
		return err
	}
	return v.done(appsPath, "removed")
}

func revokeKey(v *visit, account *gate.Account) error {
	key, err := findKey(v, account)
	if err != nil {
		return err
	}
	if err := account.Admin().Team.RevokeKey(v.ctx, v.person(), key.Name); err != nil {
		return err
	}
	return v.done(keysPath, "removed")
}
