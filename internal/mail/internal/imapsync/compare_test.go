package imapsync

import (
	"maps"
	"slices"
	"testing"

	"github.com/emersion/go-imap/v2"
	"pgregory.net/rapid"

	"ambit/internal/mail/internal/index"
	"ambit/internal/testkit"
)

func TestDifferenceTurnsTheIndexIntoTheServer(t *testing.T) {
	t.Parallel()
	folder := rapid.MapOf(rapid.Uint32Range(1, 12), rapid.Bool()) // whether each UID is unread
	copiesOf := func(unread map[index.UID]bool) (copies []index.Copy) {
		for _, uid := range slices.Sorted(maps.Keys(unread)) {
			copies = append(copies, index.Copy{UID: uid, Flags: index.Flags{Unread: unread[uid]}})
		}
		return copies
	}
	testkit.Property(t, func(t *rapid.T) {
		local := folder.Draw(t, "local")
		server := folder.Draw(t, "server")
		d := differ(copiesOf(local), copiesOf(server))
		for _, uid := range d.gone {
			delete(local, uid)
		}
		for _, c := range d.changed {
			testkit.Equal(t, local[c.UID], !c.Unread)
			local[c.UID] = c.Unread
		}
		for _, uid := range d.missing {
			_, isIndexed := local[uid]
			testkit.Equal(t, isIndexed, false)
			local[uid] = server[uid]
		}
		testkit.Equal(t, local, server)
	})
}

func TestOnlyKeywordsAreLabels(t *testing.T) {
	t.Parallel()
	flags, isDeleted := flagsOf([]imap.Flag{"red", imap.FlagFlagged, imap.FlagAnswered, imap.FlagDeleted, "blue", "red"})
	testkit.Equal(t, flags, index.Flags{Unread: true, Starred: true, Labels: "blue red "})
	testkit.Equal(t, isDeleted, true)
}
