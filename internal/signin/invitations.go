package signin

import (
	"context"
	"fmt"
	"strings"

	"ambit/internal/access"
	"ambit/internal/audit"
	"ambit/internal/fault"
	"ambit/internal/password"
	"ambit/internal/store"
	"ambit/internal/team"
)

const endInvitation = "DELETE FROM links WHERE workspace_id = $1 AND email = $2"

// Invite returns the token with which someone joins a workspace. It ends any earlier one for them there.
func (a *Admin) Invite(ctx context.Context, workspace, email, roleName string, grants access.Patterns) (string, error) {
	if !a.actor.Who().IsSignedIn() {
		return "", fault.Refused("an invitation must come from a person")
	}
	email, err := team.ParseEmail(email)
	if err != nil {
		return "", err
	}
	var secret string
	err = a.actor.ChangeIn(ctx, a.db, workspace, "member.invite", access.MembersWrite, func(tx *store.Tx, place team.Place, e *audit.Entry) error {
		role, err := place.Offer(ctx, tx, email, roleName, grants)
		if err != nil {
			return err
		}
		e.Detail = fmt.Sprintf("%s role=%s addresses=%s", email, role.Name, grants)
		if err := tx.Exec(ctx, endInvitation, place.ID, email); err != nil {
			return err
		}
		l := Link{
			Purpose:     Invitation,
			Email:       email,
			Role:        role.Name,
			Addresses:   []string{grants.String()},
			workspaceID: place.ID,
			inviter:     a.actor.Who().CredentialID,
		}
		secret, err = l.insert(ctx, tx, invitationLife)
		return err
	})
	return secret, err
}

// Invitations lists the invitations to a workspace that are still open.
func (a *Admin) Invitations(ctx context.Context, workspace string) ([]Link, error) {
	place, err := a.actor.Enter(ctx, a.db, workspace, access.MembersWrite)
	if err != nil {
		return nil, err
	}
	return loadLinks(ctx, a.db, "l.workspace_id = $1", place.ID)
}

// Uninvite ends an invitation.
func (a *Admin) Uninvite(ctx context.Context, workspace, email string) error {
	return a.actor.ChangeIn(ctx, a.db, workspace, "member.uninvite", access.MembersWrite, func(tx *store.Tx, place team.Place, e *audit.Entry) error {
		e.Detail = email
		return tx.ChangeOr(ctx, ErrNoLink, endInvitation, place.ID, email)
	})
}

// Join accepts an invitation, and returns a session. A new person chooses a
// password. One who has an account must be signed in to it, and keeps theirs.
func (s *Service) Join(ctx context.Context, secret, signedInAs, newPassword string) (string, error) {
	preview, err := s.Link(ctx, secret)
	if err != nil {
		return "", err
	}
	var hash string
	if !preview.HasAccount {
		if hash, err = password.Hash(newPassword); err != nil {
			return "", err
		}
	}
	return s.changeAndSignIn(ctx, audit.Entry{Action: "member.join"}, func(tx *store.Tx, e *audit.Entry) (team.PersonRef, error) {
		l, err := takeLink(ctx, tx, secret, Invitation)
		if err != nil {
			return team.PersonRef{}, err
		}
		p, err := l.findOrAddInvited(ctx, tx, signedInAs, hash)
		if err != nil {
			return team.PersonRef{}, err
		}
		err = l.admit(ctx, tx, p, e)
		if err != nil && !fault.IsHidden(err) {
			return team.PersonRef{}, fault.Conflict("this invitation no longer holds: ask for a new one")
		}
		return p, err
	})
}

func (l Link) findOrAddInvited(ctx context.Context, tx *store.Tx, signedInAs, passwordHash string) (team.PersonRef, error) {
	if l.HasAccount && signedInAs != l.Email {
		return team.PersonRef{}, fault.Conflict("sign in as %s to accept this invitation", l.Email)
	}
	if l.HasAccount {
		return team.FindPerson(ctx, tx, l.Email)
	}
	p, err := l.addInvited(ctx, tx)
	if err != nil {
		return team.PersonRef{}, err
	}
	return p, tx.Exec(ctx, "UPDATE people SET password_hash = $2, unproven = TRUE WHERE id = $1", p.ID, passwordHash)
}

// addInvited gives a new person the catalogue scope of their inviter. Without that, an inviter could escape a scope by inviting themselves.
func (l Link) addInvited(ctx context.Context, tx *store.Tx) (team.PersonRef, error) {
	p, err := team.InsertPerson(ctx, tx, l.Email)
	if err != nil {
		return team.PersonRef{}, err
	}
	return p, tx.Exec(ctx, `UPDATE people SET scope = (SELECT i.scope FROM people i JOIN credentials c ON c.person_id = i.id WHERE c.id = $2)
		WHERE id = $1`, p.ID, l.inviter)
}

// admit makes the person a member, with the authority that the inviter has now.
func (l Link) admit(ctx context.Context, tx *store.Tx, p team.PersonRef, e *audit.Entry) error {
	grants, err := access.ParsePatterns(strings.Join(l.Addresses, ","))
	if err != nil {
		return err
	}
	place, err := team.Inviter(l.inviter).Enter(ctx, tx, l.Workspace, access.MembersWrite)
	if err != nil {
		return err
	}
	e.WorkspaceID = place.ID
	e.Workspace = place.Name
	e.Detail = fmt.Sprintf("role=%s addresses=%s", l.Role, grants)
	return place.Admit(ctx, tx, p, l.Role, grants)
}
