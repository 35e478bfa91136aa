package tool

import (
	"context"
	"fmt"
	"strings"

	"ambit/internal/access"
	"ambit/internal/gate"
	"ambit/internal/mail"
)

func organisingTools() []*gate.Tool {
	return []*gate.Tool{
		gate.MailboxTool(updateThreads, gate.Info{
			Name:  "updateThreads",
			Title: "Organise email",
			Description: "Mark email threads read or unread, star, label or move them, with an outcome for each. " +
				"A move leaves sent copies and drafts where they are. Nothing is deleted for good.",
			Needs:       needs(access.ThreadsWrite),
			Idempotent:  true,
			Destructive: true,
		}),
	}
}

type updateInput struct {
	ThreadIDs    []string `json:"threadIds" jsonschema:"Up to 200, of one mailbox."`
	Read         *bool    `json:"read,omitempty"`
	Starred      *bool    `json:"starred,omitempty"`
	AddLabels    []string `json:"addLabels,omitempty" jsonschema:"ASCII with no spaces, except at Gmail and Proton."`
	RemoveLabels []string `json:"removeLabels,omitempty"`
	MoveTo       string   `json:"moveTo,omitempty" jsonschema:"A folder's name, or inbox, archive, trash or junk."`
	onConnection
}

// firstIDs returns as many ids as a call may have. A call with more is refused.
func (in updateInput) firstIDs() []string {
	return in.ThreadIDs[:min(len(in.ThreadIDs), mail.MaxUpdated)]
}

func (in updateInput) change() mail.Change {
	return mail.Change{Read: in.Read, Starred: in.Starred, AddLabels: in.AddLabels, RemoveLabels: in.RemoveLabels, MoveTo: in.MoveTo}
}

func (in updateInput) Target() gate.Target { return in.targetOf(in.firstIDs()...) }

func (in updateInput) Detail() string {
	return fmt.Sprintf("%s threads=%d %s", in.change(), len(in.ThreadIDs), strings.Join(in.firstIDs(), ","))
}

type updateOutput struct {
	Connection string         `json:"connection"`
	Threads    []mail.Outcome `json:"threads"`
}

func updateThreads(ctx context.Context, box *gate.Mailbox, in updateInput) (updateOutput, error) {
	outcomes, err := box.Mail.Update(ctx, in.ThreadIDs, in.change())
	if err != nil {
		return updateOutput{}, err
	}
	for _, o := range outcomes {
		if !o.OK {
			box.Report.Fail(o.Error)
		}
	}
	return updateOutput{Connection: box.Address(), Threads: outcomes}, nil
}
