package catalogue_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ambit/internal/access"
	"ambit/internal/catalogue"
	"ambit/internal/testkit"
)

type files = testkit.Files

var skill = testkit.Skill

const marketplace = ".claude-plugin/marketplace.json"

func open(t *testing.T, o catalogue.Options) *catalogue.Live {
	t.Helper()
	if o.DataDir == "" {
		o.DataDir = t.TempDir()
	}
	live, err := catalogue.Open(t.Context(), o)
	testkit.Must(t, err)
	t.Cleanup(live.Close)
	return live
}

// serve loads the files as library "lib", or by their ambit.yaml if they have one.
func serve(t *testing.T, f files) *catalogue.Live {
	t.Helper()
	dir := f.Dir(t)
	if f["ambit.yaml"] != "" {
		return open(t, catalogue.Options{ConfigFile: filepath.Join(dir, "ambit.yaml")})
	}
	return open(t, catalogue.Options{Sources: []string{"lib=" + dir}})
}

func tryView(t *testing.T, live *catalogue.Live, scope string) (*catalogue.View, error) {
	t.Helper()
	s, err := access.ParseScope(scope)
	testkit.Must(t, err)
	return live.View(access.Anonymous().Within(s))
}

func view(t *testing.T, live *catalogue.Live, scope string) *catalogue.View {
	t.Helper()
	v, err := tryView(t, live, scope)
	testkit.Must(t, err)
	return v
}

// read returns "not found" for what is not in the view.
func read(v *catalogue.View, address string) string {
	content, err := v.Read(context.Background(), "skill://"+address)
	if err != nil {
		return err.Error()
	}
	return content.Data
}

func find(t *testing.T, v *catalogue.View, task string) []catalogue.Match {
	t.Helper()
	matches, err := v.Search(task, 10)
	testkit.Must(t, err)
	return matches
}

func wantSkills(t *testing.T, v *catalogue.View, want ...string) {
	t.Helper()
	page, err := v.Skills("", 1000)
	testkit.Must(t, err)
	var got []string
	for _, s := range page.Items {
		got = append(got, strings.TrimSuffix(strings.TrimPrefix(s.URI, "skill://"), "/SKILL.md"))
	}
	testkit.Equal(t, got, want)
}

func wantPrompts(t *testing.T, v *catalogue.View, want ...string) {
	t.Helper()
	page, err := v.Prompts("", 1000)
	testkit.Must(t, err)
	var got []string
	for _, p := range page.Items {
		got = append(got, p.Name)
	}
	testkit.Equal(t, got, want)
}

// wantFindings checks that each text is part of a finding, written "severity file: problem".
func wantFindings(t *testing.T, live *catalogue.Live, want ...string) {
	t.Helper()
	var got []string
	for _, f := range live.Report().Findings() {
		got = append(got, fmt.Sprintf("%s %s: %s", f.Severity, f.File, f.Problem))
	}
	for _, text := range want {
		if !slices.ContainsFunc(got, func(finding string) bool { return strings.Contains(finding, text) }) {
			t.Errorf("no finding has %q:\n%s", text, strings.Join(got, "\n"))
		}
	}
	if len(want) == 0 && len(got) > 0 {
		t.Errorf("findings:\n%s", strings.Join(got, "\n"))
	}
}
