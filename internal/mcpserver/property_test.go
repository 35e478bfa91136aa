package mcpserver_test

import (
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ambit/internal/testkit"
	"ambit/internal/testkit/serverkit"
	"ambit/internal/testkit/wire"
)

func drawClient(t *rapid.T, s *serverkit.Site, scope modelScope) wire.Client {
	query, header := scope.drawSettings(t)
	c := s.Client(t, rapid.SampledFrom([]string{wire.Older, wire.Newer}).Draw(t, "revision"), query)
	c.Header = header
	return c
}

func TestServerAgreesWithANaiveModel(t *testing.T) {
	testkit.PropertyOf(t, testkit.Rounds(40, 100), func(t *rapid.T) {
		m := drawModel(t)
		scope := drawScope(t, m)
		c := drawClient(t, serverkit.Serve(t, m.files()), scope)
		resources, prompts := m.served(scope)

		var indexes, skills []string
		for uri := range resources {
			library := strings.Join(strings.Split(uri, "/")[:3], "/")
			indexes = append(indexes, library+"/_index.md")
			if path.Base(uri) == "SKILL.md" {
				skills = append(skills, uri)
			} else {
				indexes = append(indexes, library+"/_files.md")
			}
		}
		sorted := func(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }
		listed := c.List("resources/list")
		testkit.Equal(t, slices.Sorted(slices.Values(listed)), sorted(slices.Concat(indexes, skills)))
		testkit.Equal(t, c.List("skills/list"), sorted(skills))
		testkit.Equal(t, c.List("prompts/list"), slices.Sorted(maps.Keys(prompts)))
		testkit.Equal(t, wire.Structured[wire.Result](t, c.Tool("list_resources", "{}")).Keys(), listed)
		testkit.Equal(t, wire.Structured[wire.Result](t, c.Tool("list_prompts", "{}")).Keys(), slices.Sorted(maps.Keys(prompts)))

		text := func(a wire.Answer) string {
			if a.Result == nil || a.Result.IsError {
				return ""
			}
			return a.Result.Text()
		}
		allResources, allPrompts := m.served(modelScope{})
		for uri := range allResources {
			testkit.Equal(t, text(c.Read(uri)), resources[uri])
			testkit.Equal(t, text(c.Tool("read_resource", wire.Raw(`{"uri": "`+uri+`"}`))), resources[uri])
		}
		for name := range allPrompts {
			testkit.Equal(t, text(c.Call("prompts/get", wire.Params{Name: name})), prompts[name])
			testkit.Equal(t, text(c.Tool("get_prompt", wire.Raw(`{"name": "`+name+`"}`))), prompts[name])
		}
	})
}

// transcript asks about everything in the models, and returns each answer's bytes.
func transcript(c wire.Client, models ...model) map[string]string {
	said := map[string]string{"connect": c.Connect().Body, "libraries": serverkit.Complete(c, "library", "", "").Body}
	ask := func(method string, p wire.Params) {
		if key := fmt.Sprint(method, p); said[key] == "" {
			said[key] = c.Call(method, p).Body
		}
	}
	for _, r := range serverkit.EveryRequest(c.T, c.Revision) {
		if r.Method != serverkit.Listen {
			ask(r.Method, r.Params)
		}
	}
	ask("tools/call", wire.Params{Name: "list_resources"})
	ask("tools/call", wire.Params{Name: "list_prompts"})
	for i := range vocabulary[2:] {
		ask("tools/call", wire.Params{Name: "search_skills", Arguments: wire.Raw(`{"query": "` + strings.Join(vocabulary[i:i+3], " ") + `"}`)})
	}
	for _, library := range append([]string{"saved"}, libraryNames...) {
		said["paths of "+library] = serverkit.Complete(c, "path", "", library).Body
		ask("resources/read", wire.Params{URI: "skill://" + library + "/_index.md"})
		ask("resources/read", wire.Params{URI: "skill://" + library + "/_files.md"})
		ask("resources/directory/read", wire.Params{URI: "skill://" + library})
	}
	for _, m := range models {
		resources, prompts := m.served(modelScope{})
		for uri := range resources {
			dir := uri[:strings.LastIndex(uri, "/")]
			ask("resources/read", wire.Params{URI: uri})
			ask("skills/get", wire.Params{URI: uri})
			ask("resources/read", wire.Params{URI: dir + "/_manifest"})
			ask("resources/read", wire.Params{URI: dir[:strings.LastIndex(dir, "/")] + "/_index.md"})
			ask("resources/directory/read", wire.Params{URI: dir})
		}
		for name := range prompts {
			ask("prompts/get", wire.Params{Name: name})
		}
	}
	return said
}

func replaceFiles(t testkit.T, s *serverkit.Site, m model) {
	t.Helper()
	testkit.Must(t, os.RemoveAll(s.Dir))
	s.Change(t, m.files())
}

func TestTheOutsideIsSilent(t *testing.T) {
	testkit.PropertyOf(t, testkit.Rounds(30, 100), func(t *rapid.T) {
		before := drawModel(t)
		scope := drawScope(t, before)
		after := model{plugins: slices.Clone(before.plugins), savedTag: before.savedTag}
		for i, p := range after.plugins {
			if !scope.reaches(after, p) {
				after.plugins[i].drawContent(t)
			}
		}
		for _, name := range []string{"a", "p1a", "z"} {
			if p := drawPlugin(t, name); !scope.reaches(after, p) {
				after.plugins = slices.Insert(after.plugins, rapid.IntRange(0, len(after.plugins)).Draw(t, "place"), p)
			}
		}
		if maps.Equal(before.files(), after.files()) {
			t.Skip("nothing is outside")
		}

		s := serverkit.Serve(t, before.files())
		c := drawClient(t, s, scope)
		c.Connect().OK(t)
		listener := c
		listener.Revision = wire.Newer
		changes := listener.Listen(t.Context())
		said := transcript(c, before, after)
		replaceFiles(t, s, after)
		testkit.Equal(t, transcript(c, before, after), said)

		// The first notification, and the only one, is for a change inside.
		inside := &after.plugins[slices.IndexFunc(after.plugins, func(p modelPlugin) bool { return scope.reaches(after, p) })]
		changed := rapid.SampledFrom([]string{"resources", "prompts"}).Draw(t, "changed")
		map[string]map[string]string{"resources": inside.skills, "prompts": inside.prompts}[changed]["new"] = "new"
		replaceFiles(t, s, after)
		testkit.Equal(t, changes.Next(t).Method, "notifications/"+changed+"/list_changed")
		s.Stop()
		testkit.Equal(t, changes.Rest(t), nil)
	})
}
