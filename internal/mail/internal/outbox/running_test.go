package outbox

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"ambit/internal/testkit"
)

func TestAttemptGetsAGraceWhenItsJobOrTheOutboxStops(t *testing.T) {
	t.Parallel()
	for _, isClosed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			r := newRunning()
			job, stopJob := context.WithCancel(t.Context())
			defer stopJob()
			attempt, end, _ := r.begin(job, "a")
			start := time.Now()
			if isClosed {
				go r.close()
			} else {
				stopJob()
			}
			<-attempt.Done()
			testkit.Equal(t, time.Since(start), grace)
			end()
			_, _, mayBegin := r.begin(job, "b")
			testkit.Equal(t, mayBegin, false)
		})
	}
}

func TestProcessHasOneAttemptAtASendAtATime(t *testing.T) {
	t.Parallel()
	r := newRunning()
	_, end, _ := r.begin(t.Context(), "a")
	_, _, mayBegin := r.begin(t.Context(), "a")
	testkit.Equal(t, mayBegin, false)
	end()
	_, end, mayBegin = r.begin(t.Context(), "a")
	testkit.Equal(t, mayBegin, true)
	end()
}
