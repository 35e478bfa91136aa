//go:build unix

package main

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"ambit/internal/testkit"
	"ambit/internal/testkit/wire"
)

// isHealthy is the start of a report with no problem.
const isHealthy = "{\n  \"status\": \"ok\""

// waitForHealth waits until the report of a server that has --auth off holds each of the parts.
func waitForHealth(t *testing.T, p *testkit.Process, parts ...string) {
	t.Helper()
	testkit.Eventually(t, "/health has "+strings.Join(parts, " and "), func() bool {
		r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, strings.TrimSuffix(p.URL, "/mcp")+"/health", nil)
		report := wire.Do(t, r).Body
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(report, part) })
	})
}
