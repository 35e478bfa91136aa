package imapsync

import (
	"testing"
	"time"

	"ambit/internal/testkit"
)

func TestRefusedPasswordIsTriedAgainMoreSlowlyThanAnOutage(t *testing.T) {
	t.Parallel()
	waits := func(isRefused bool) []time.Duration {
		return []time.Duration{retryAfter(1, isRefused), retryAfter(2, isRefused), retryAfter(1000, isRefused)}
	}
	testkit.Equal(t, waits(false), []time.Duration{250 * time.Millisecond, 500 * time.Millisecond, 30 * time.Second})
	testkit.Equal(t, waits(true), []time.Duration{5 * time.Second, 10 * time.Second, 30 * time.Minute})
}
