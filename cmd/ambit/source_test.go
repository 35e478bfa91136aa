package main

import (
	"net/http"
	"path/filepath"
	"testing"

	"ambit/internal/testkit"
)

func TestSourcesUsernameMayComeFromTheEnvironment(t *testing.T) {
	t.Parallel()
	git := testkit.NewGitServer(t, t.TempDir())
	git.Commit("acme/skills", testkit.Files{"a/SKILL.md": testkit.Skill("a", "")})
	git.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if name, _, _ := r.BasicAuth(); name != "reader" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
	dir := testkit.Files{"ambit.yaml": `
sources: [{name: git, url: "git+` + git.URL + `", auth: {username: {env: GIT_USER}, password: {env: GIT_PASSWORD}}}]
libraries: [{name: a, source: "git://acme/skills"}]`}.Dir(t)
	a := ambit(t)
	a.Env = []string{"GIT_USER=reader", "GIT_PASSWORD=sample"}
	testkit.Contains(t, testkit.Output(t, a.Command(t, "check", "--json", "--config", filepath.Join(dir, "ambit.yaml"))), `"skills": 1,`)
}
