package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"ambit/internal/access"
	"ambit/internal/catalogue"
	"ambit/internal/words"
)

// Clients cap a result at about 25,000 tokens, and these stay under that.
const (
	pageRows = 100
	partSize = 48_000 // bytes
)

const (
	maxQuery       = 4000 // characters
	defaultMatches = 10
	maxMatches     = 50
)

type pageInput struct {
	Cursor string `json:"cursor,omitempty" jsonschema:"The nextCursor of the page before."`
}

type searchInput struct {
	Query string `json:"query" jsonschema:"The task, in plain words."`
	Limit int    `json:"limit,omitempty" jsonschema:"How many skills to return: 10 by default, 50 at most."`
}

type searchOutput struct {
	Skills []catalogue.Match `json:"skills"`
}

var searchSkills = declare(needs(access.CatalogueRead), Info{
	Name: "search_skills", Title: "Search skills", ReadOnly: true,
	Description: "Find the skills (written procedures) that fit a task, best first. Use it before you start a task, " +
		"then read the best match's uri as a resource or with read_resource, and follow it.",
}, func(_ context.Context, c *request, in searchInput) (out searchOutput, err error) {
	switch {
	case strings.TrimSpace(in.Query) == "":
		return out, errors.New("the query is empty: describe the task in a few words")
	case utf8.RuneCountInString(in.Query) > maxQuery:
		return out, fmt.Errorf("the query is longer than %d characters: describe the task in a sentence or two", maxQuery)
	case in.Limit < 0:
		return out, fmt.Errorf("the limit must be from 1 to %d", maxMatches)
	}
	out.Skills, err = c.Catalogue.Search(in.Query, min(cmp.Or(in.Limit, defaultMatches), maxMatches))
	return out, err
})

type resourcesOutput struct {
	Resources  []catalogue.Resource `json:"resources"`
	NextCursor string               `json:"nextCursor,omitempty"`
}

var listResources = declare(needs(access.CatalogueRead), Info{
	Name: "list_resources", Title: "List skills", ReadOnly: true, mirrors: Features{Resources: true},
	Description: "List each library's index and then every skill, with its uri and description, 100 to a page. " +
		"To find a skill for a task, search_skills is quicker.",
}, func(_ context.Context, c *request, in pageInput) (resourcesOutput, error) {
	page, err := c.Catalogue.Resources(in.Cursor, pageRows)
	return resourcesOutput{page.Items, page.Next}, err
})

type readInput struct {
	URI    string `json:"uri" jsonschema:"A skill:// URI."`
	Offset int    `json:"offset,omitempty" jsonschema:"Where to go on from, as the part before said."`
}

var readResource = declare(needs(access.CatalogueRead), Info{
	Name: "read_resource", Title: "Read a skill or file", ReadOnly: true, mirrors: Features{Resources: true},
	Description: "Read a skill:// URI: a skill's SKILL.md, a file that it cites, or an _index.md. A relative path in a skill " +
		"starts from the skill's folder, and <skill>/_manifest lists its files. Long text comes in parts.",
}, func(_ context.Context, c *request, in readInput) (Document, error) {
	content, err := c.Catalogue.Read(in.URI)
	switch {
	case errors.Is(err, catalogue.ErrNotFound):
		return Document{}, fmt.Errorf("resource not found: %s. Find its URI with search_skills or list_resources", in.URI)
	case err != nil:
		return Document{}, err
	case content.IsText:
		return textPart(content.Data, in.Offset)
	case isImage(content.MIMEType, len(content.Data)):
		return Document{Images: []Image{{MIMEType: content.MIMEType, Content: []byte(content.Data)}}}, nil
	}
	return Document{Text: []string{fmt.Sprintf("%s is a binary file (%s, %d bytes), which this tool cannot show. A client can get it with resources/read.",
		content.URI, content.MIMEType, len(content.Data))}}, nil
})

// textPart returns the part of text that starts at an offset in bytes.
func textPart(text string, offset int) (Document, error) {
	if offset < 0 || offset > len(text) {
		return Document{}, fmt.Errorf("the offset must be from 0 to %d", len(text))
	}
	offset, end := words.Part(text, offset, partSize)
	if end == len(text) {
		return Document{Text: []string{text[offset:]}}, nil
	}
	more := fmt.Sprintf("[That was bytes %d to %d of %d. To go on, call read_resource with the same uri and offset %d.]", offset, end, len(text), end)
	return Document{Text: []string{text[offset:end], more}}, nil
}

type promptsOutput struct {
	Prompts    []catalogue.Prompt `json:"prompts"`
	NextCursor string             `json:"nextCursor,omitempty"`
}

var listPrompts = declare(needs(access.CatalogueRead), Info{
	Name: "list_prompts", Title: "List prompts", ReadOnly: true, mirrors: Features{Prompts: true},
	Description: "List the ready-made prompts, with their descriptions and arguments, 100 to a page. Get one with get_prompt.",
}, func(_ context.Context, c *request, in pageInput) (promptsOutput, error) {
	page, err := c.Catalogue.Prompts(in.Cursor, pageRows)
	return promptsOutput{page.Items, page.Next}, err
})

type promptInput struct {
	Name      string            `json:"name" jsonschema:"A name from list_prompts."`
	Arguments map[string]string `json:"arguments,omitempty" jsonschema:"The prompt's arguments, by name."`
}

var getPrompt = declare(needs(access.CatalogueRead), Info{
	Name: "get_prompt", Title: "Get a prompt", ReadOnly: true, mirrors: Features{Prompts: true},
	Description: "Get the text of a ready-made prompt with its arguments filled in, to follow as instructions.",
}, func(_ context.Context, c *request, in promptInput) (Document, error) {
	_, text, err := c.Catalogue.RenderPrompt(in.Name, in.Arguments)
	if errors.Is(err, catalogue.ErrNotFound) {
		return Document{}, fmt.Errorf("prompt not found: %s. Find its name with list_prompts", in.Name)
	}
	return Document{Text: []string{text}}, err
})
