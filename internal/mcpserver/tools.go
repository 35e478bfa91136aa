package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/access"
	"ambit/internal/tool"
)

// listTools is one page, since some clients never ask for a second. It has no
// output schemas, which would double what every conversation starts with.
func (c *call) listTools() mcp.Result {
	r := &mcp.ListToolsResult{Cacheable: uncached, Tools: []*mcp.Tool{}}
	for _, t := range tool.List(&c.Caller) {
		r.Tools = append(r.Tools, &mcp.Tool{
			Name: t.Name, Title: t.Title, Description: t.Description, InputSchema: t.Input,
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.ReadOnly, IdempotentHint: t.ReadOnly || t.Idempotent, DestructiveHint: new(t.Destructive), OpenWorldHint: new(t.OpenWorld)},
		})
	}
	return r
}

type toolResult struct {
	result
	Content           []mcp.Content   `json:"content"`
	StructuredContent json.RawMessage `json:"structuredContent,omitempty"`
	IsError           bool            `json:"isError,omitempty"`
}

func (c *call) callTool(ctx context.Context, p *mcp.CallToolParamsRaw) (*toolResult, error) {
	c.record.Target = p.Name
	out, err := tool.Call(ctx, &c.Caller, p.Name, p.Arguments)
	switch {
	case errors.Is(err, tool.ErrUnknown):
		return nil, &notFoundError{invalidParams("Unknown tool: %s", p.Name)}
	case is[tool.UnavailableError](err):
		return nil, err
	case err != nil:
		if c.record.Outcome = "tool_error"; is[*access.Refusal](err) {
			c.record.Outcome = "refused"
		}
		return &toolResult{Content: []mcp.Content{&mcp.TextContent{Text: err.Error()}}, IsError: true}, nil
	}

	// Claude Code drops the text of a result that has structured content, so a
	// document has none.
	doc, isDocument := out.(tool.Document)
	if !isDocument {
		var data bytes.Buffer
		encoder := json.NewEncoder(&data)
		encoder.SetEscapeHTML(false) // a model would read \u003c before every address
		err := encoder.Encode(out)
		return &toolResult{Content: []mcp.Content{&mcp.TextContent{Text: strings.TrimSpace(data.String())}}, StructuredContent: data.Bytes()}, err
	}
	if tool.ReadsOnlyTheCatalogue(p.Name) {
		c.allowReplay()
	}
	r := &toolResult{}
	for _, text := range doc.Text {
		r.Content = append(r.Content, &mcp.TextContent{Text: text})
	}
	for _, image := range doc.Images {
		r.Content = append(r.Content, &mcp.ImageContent{Data: image.Content, MIMEType: image.MIMEType})
	}
	return r, nil
}
