//go:build unix

package main

import (
	"slices"
	"syscall"
	"testing"

	"ambit/internal/testkit"
	"ambit/internal/testkit/wire"
)

// ambit is this test binary, which runs main under that name.
func ambit(t *testing.T) testkit.Binary {
	return testkit.Binary{Path: "ambit", DataDir: t.TempDir()}
}

func TestServePrintsHowToConnectAndEndsOnASignal(t *testing.T) {
	t.Parallel()
	p := ambit(t).Serve(t, "--config", examples)
	c := wire.Client{T: t, Revision: wire.Newer, URL: p.URL}
	testkit.Contains(t, c.Read("skill://operations/incidents/run-incident/SKILL.md").OK(t).Text(), "skill://operations/incidents/shared/severity-levels.md")
	subscription := c.Listen(t.Context())
	testkit.Must(t, p.Stop())
	subscription.Next(t).OK(t)
	testkit.Contains(t, p.Output.String(), "claude mcp add --transport http ambit "+p.URL)
}

func TestHangupFetchesAgain(t *testing.T) {
	t.Parallel()
	git := testkit.NewGitServer(t, t.TempDir())
	git.Commit("acme/skills", testkit.Files{"a/SKILL.md": testkit.Skill("a", "")})
	p := ambit(t).Serve(t, git.URL+"/acme/skills")
	git.Commit("acme/skills", testkit.Files{"b/SKILL.md": testkit.Skill("b", "")})
	testkit.Must(t, p.Signal(syscall.SIGHUP))
	testkit.Eventually(t, "the new skill is served", func() bool {
		return slices.Contains(wire.Client{T: t, Revision: wire.Newer, URL: p.URL}.List("skills/list"), "skill://acme-skills/b/SKILL.md")
	})
}
