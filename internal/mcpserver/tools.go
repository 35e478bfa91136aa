package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"ambit/internal/fault"
	"ambit/internal/gate"
)

// listTools is one page, since some clients never ask for a second. It has no
// output schemas, which would double what every conversation starts with.
func (s *Server) listTools(c *call) mcp.Result {
	r := &mcp.ListToolsResult{Cacheable: uncached, Tools: []*mcp.Tool{}}
	for _, t := range s.gate.List(c.ceiling, c.gateClient()) {
		r.Tools = append(r.Tools, &mcp.Tool{
			Name:        t.Name,
			Title:       t.Title,
			Description: t.Description,
			InputSchema: t.Input,
			Annotations: &mcp.ToolAnnotations{
				ReadOnlyHint:    t.ReadOnly,
				IdempotentHint:  t.ReadOnly || t.Idempotent,
				DestructiveHint: new(t.Destructive),
				OpenWorldHint:   new(t.OpenWorld),
			},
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

func (s *Server) callTool(ctx context.Context, c *call, p *mcp.CallToolParamsRaw) (*toolResult, error) {
	c.record.Target = p.Name
	out, err := c.caller.Call(ctx, p.Name, p.Arguments)
	if errors.Is(err, gate.ErrUnknownTool) {
		return nil, notFound("Unknown tool: " + p.Name)
	}
	if err != nil {
		return s.toolError(ctx, c, err)
	}
	if doc, isDocument := out.(gate.Document); isDocument {
		return documentResult(doc), nil
	}
	return dataResult(out)
}

func (s *Server) toolError(ctx context.Context, c *call, err error) (*toolResult, error) {
	if !isForTheModel(err) {
		return nil, err
	}
	if fault.IsHidden(err) {
		s.logger.ErrorContext(ctx, "a tool failed", "tool", c.record.Target, "error", err)
	}
	c.record.Outcome = outcomeToolError
	if fault.KindOf(err) == fault.KindRefused {
		c.record.Outcome = outcomeRefused
	}
	return &toolResult{Content: []mcp.Content{&mcp.TextContent{Text: fault.Text(err)}}, IsError: true}, nil
}

// documentResult has no structured content, because Claude Code drops the text of a result that has.
func documentResult(doc gate.Document) *toolResult {
	r := &toolResult{}
	for _, text := range doc.Text {
		r.Content = append(r.Content, &mcp.TextContent{Text: text})
	}
	for _, image := range doc.Images {
		r.Content = append(r.Content, &mcp.ImageContent{Data: image.Content, MIMEType: image.MIMEType})
	}
	return r
}

func dataResult(out any) (*toolResult, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false) // a model would read \u003c before every address
	if err := encoder.Encode(out); err != nil {
		return nil, err
	}
	text := &mcp.TextContent{Text: strings.TrimSpace(data.String())}
	return &toolResult{Content: []mcp.Content{text}, StructuredContent: data.Bytes()}, nil
}
