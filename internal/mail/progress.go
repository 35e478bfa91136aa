package mail

import (
	"context"
	"time"

	"ambit/internal/connection"
	"ambit/internal/mail/internal/index"
)

// A Connection is a row of the operator's list.
type Connection struct {
	connection.Connection
	Sync Progress `json:"sync"`
}

// Progress is how far a sync has got.
type Progress struct {
	State   string    `json:"state"` // "waiting" for a server to take it, "syncing", "synced" or "failing"
	Indexed int       `json:"indexed"`
	Total   int       `json:"total"` // messages on the server
	Checked time.Time `json:"checked,omitzero"`
	Problem string    `json:"problem,omitempty"`
}

// Connections lists those of one workspace, or of all for "".
func (a Admin) Connections(ctx context.Context, workspace string) ([]Connection, error) {
	all, err := a.connections.List(ctx, workspace)
	connections := []Connection{}
	for _, c := range all {
		progress, err := a.progress(ctx, c)
		if err != nil {
			return nil, err
		}
		connections = append(connections, Connection{c, progress})
	}
	return connections, err
}

func (a Admin) progress(ctx context.Context, c connection.Connection) (Progress, error) {
	x, err := index.Open(ctx, a.service.db, c.ID)
	if err != nil {
		return Progress{}, err
	}
	p := Progress{State: "synced", Checked: x.State.Checked, Problem: x.State.Problem}
	switch {
	case p.Problem != "":
		p.State = "failing"
	case x.ID() == "" || !p.Checked.IsZero() && time.Since(p.Checked) > staleAfter:
		p.State = "waiting"
	case !x.State.Complete:
		p.State = "syncing"
	case x.State.Gaps != "":
		p.Problem = "the server would not hand over " + x.State.Gaps
	}
	folders, err := x.Folders(ctx)
	for _, f := range folders {
		count, err := x.Count(ctx, f)
		if err != nil {
			return p, err
		}
		p.Indexed, p.Total = p.Indexed+count.Messages, p.Total+f.OnServer
	}
	return p, err
}
