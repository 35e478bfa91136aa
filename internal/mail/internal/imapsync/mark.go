package imapsync

import (
	"slices"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/remote"
)

// A mark sums up a folder. Most changes to the folder change its mark, and with CONDSTORE all do.
// A folder that the server will not tell of has the zero mark.
type mark struct {
	validity, messages, unseen uint32
	next                       imap.UID
	modSeq                     uint64
}

func (m mark) isKnown() bool { return m != mark{} }

func statusOptions(c *remote.Client) *imap.StatusOptions {
	return &imap.StatusOptions{NumMessages: true, NumUnseen: true, UIDNext: true, UIDValidity: true, HighestModSeq: c.TracksChanges()}
}

func markOf(s *imap.StatusData) mark {
	if s == nil || s.NumMessages == nil || s.NumUnseen == nil {
		return mark{}
	}
	return mark{validity: s.UIDValidity, messages: *s.NumMessages, unseen: *s.NumUnseen, next: s.UIDNext, modSeq: s.HighestModSeq}
}

// askMarks returns the mark of each folder.
func askMarks(c *remote.Client, folders []*folder) (map[*folder]mark, error) {
	const atOnce = 25
	marks := map[*folder]mark{}
	for together := range slices.Chunk(folders, atOnce) {
		var commands []*imapclient.StatusCommand
		for _, f := range together {
			commands = append(commands, c.Status(f.Name, statusOptions(c)))
		}
		for i, command := range commands {
			status, err := command.Wait()
			if err != nil && !isAboutOneItem(err) {
				return nil, err
			}
			marks[together[i]] = markOf(status)
		}
	}
	return marks, nil
}

// isAboutOneItem reports whether a failure may be that of one folder or message alone, so that the work on others can go on.
func isAboutOneItem(err error) bool {
	asked, _ := remote.Later(err)
	return remote.IsAnswer(err) && asked == 0
}
