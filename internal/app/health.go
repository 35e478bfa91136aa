package app

import (
	"context"

	"ambit/internal/health"
)

// checkHealth gathers what each part says of itself.
func (a *App) checkHealth(ctx context.Context) health.Report {
	report, err := a.checkMail(ctx)
	add := func(kind health.Kind, reason string) {
		report.Problems = append(report.Problems, health.Problem{Kind: kind, Reason: reason})
	}
	if err != nil {
		add(health.Database, "the database cannot be read: "+err.Error())
	} else if err := a.DB.CheckWrite(ctx); err != nil {
		add(health.Database, "the database cannot be written: "+err.Error())
	}
	if err := a.memory.CheckDisk(); err != nil {
		add(health.Disk, err.Error())
	}
	return report
}

func (a *App) checkMail(ctx context.Context) (health.Report, error) {
	report, err := a.Mail.Health(ctx)
	if err != nil {
		return health.Report{}, err
	}
	pauses, err := a.Pauses(ctx)
	for _, p := range pauses {
		report.Problems = append(report.Problems, health.Problem{Kind: health.Rule, Workspace: p.Workspace, Connection: p.Connection, Reason: p.String()})
	}
	return report, err
}
