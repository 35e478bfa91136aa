package imapsync

import (
	"maps"
	"slices"
	"testing"

	"ambit/internal/mail/internal/index"
	"ambit/internal/testkit"
)

func TestMessageThatFailedIsFetchedAloneAndFromAnotherFolder(t *testing.T) {
	t.Parallel()
	due := func(tries int, uid index.UID, folders ...int64) index.Due {
		d := index.Due{Tries: tries}
		for _, id := range folders {
			d.Copies = append(d.Copies, index.Located{Copy: index.Copy{UID: uid}, Folder: index.Folder{ID: id}})
		}
		return d
	}
	others := []index.Due{due(0, 2, 1, 2), due(0, 3, 2), due(1, 4, 1)}

	folder, wanted := together(append([]index.Due{due(0, 1, 1, 2)}, others...))
	testkit.Equal(t, folder.ID, 1)
	testkit.Equal(t, slices.Sorted(maps.Keys(wanted)), []index.UID{1, 2})

	folder, wanted = together(append([]index.Due{due(1, 1, 1, 2)}, others...))
	testkit.Equal(t, folder.ID, 2)
	testkit.Equal(t, slices.Sorted(maps.Keys(wanted)), []index.UID{1})
}
