package outbox

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"ambit/internal/access"
	"ambit/internal/testkit"
)

func TestWaitForASlotIsBoundedAndHoldsUpNoOtherMailbox(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newSlots()
		var releases []func()
		take := func(id access.ConnectionID) bool {
			release, hasSlot := s.take(t.Context(), id, time.Minute)
			if hasSlot {
				releases = append(releases, release)
			}
			return hasSlot
		}
		for range perMailbox {
			testkit.Equal(t, take("busy"), true)
		}
		testkit.Equal(t, take("other"), true)
		testkit.Equal(t, s.isCrowded("busy"), false)

		start := time.Now()
		var waiting sync.WaitGroup
		for range crowd - perMailbox {
			waiting.Go(func() { testkit.Equal(t, take("busy"), false) })
		}
		synctest.Wait()
		testkit.Equal(t, s.isCrowded("busy"), true)
		waiting.Wait()
		testkit.Equal(t, time.Since(start), time.Minute)

		releases[0]()
		testkit.Equal(t, take("busy"), true)
		for _, release := range releases[1:] {
			release()
		}
		testkit.Equal(t, len(s.mailboxes), 0)
	})
}
