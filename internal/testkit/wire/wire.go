// Package wire is an MCP client that hides nothing: it sends any request in any
// revision, and keeps the bytes of each answer. Only tests import it.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"ambit/internal/testkit"
)

// The newest revision of each protocol generation.
const (
	Older = "2025-11-25"
	Newer = "2026-07-28"
)

// InBothGenerations runs a test once for each.
func InBothGenerations(t *testing.T, test func(t *testing.T, revision string)) {
	t.Helper()
	for _, revision := range []string{Older, Newer} {
		t.Run(revision, func(t *testing.T) { test(t, revision) })
	}
}

// A Client sends requests to a URL, or down a [Pipe] if it has one.
type Client struct {
	T        testkit.T
	Revision string
	URL      string
	Header   http.Header
	Pipe     *Pipe

	id            int
	progressToken string
}

// With returns a client that also sends a header line for each value.
func (c Client) With(name string, values ...string) Client {
	header := http.Header{}
	if c.Header != nil {
		header = c.Header.Clone()
	}
	for _, value := range values {
		header.Add(name, value)
	}
	c.Header = header
	return c
}

// Numbered returns a client whose requests over HTTP have another id than 1.
func (c Client) Numbered(id int) Client {
	c.id = id
	return c
}

// WithProgress returns a client whose requests carry a progress token, as those of Claude Code and other clients do.
func (c Client) WithProgress(token string) Client {
	c.progressToken = token
	return c
}

// WithKey returns a client that signs in.
func (c Client) WithKey(key string) Client { return c.With("Authorization", "Bearer "+key) }

// A Raw is JSON that is sent as it is written.
type Raw string

// Rawf is [fmt.Sprintf] for a Raw.
func Rawf(format string, values ...any) Raw { return Raw(fmt.Sprintf(format, values...)) }

// MarshalJSON returns r.
func (r Raw) MarshalJSON() ([]byte, error) { return []byte(r), nil }

// Params are those of any method.
type Params struct {
	URI           string `json:"uri,omitempty"`
	Name          string `json:"name,omitempty"`
	Cursor        string `json:"cursor,omitempty"`
	Level         string `json:"level,omitempty"`
	Arguments     Raw    `json:"arguments,omitempty"`
	Ref           Raw    `json:"ref,omitempty"`
	Argument      Raw    `json:"argument,omitempty"`
	Context       Raw    `json:"context,omitempty"`
	Notifications Raw    `json:"notifications,omitempty"`

	ProtocolVersion string `json:"protocolVersion,omitempty"`
	Capabilities    Raw    `json:"capabilities,omitempty"`
	ClientInfo      Raw    `json:"clientInfo,omitempty"`
	Meta            Raw    `json:"_meta,omitempty"`
}

const clientInfo = `{"name": "wire", "version": "1"}`

// meta returns the _meta of a request, or "" if it has none.
func (c Client) meta() Raw {
	var members []string
	if c.progressToken != "" {
		members = append(members, fmt.Sprintf(`"progressToken": %q`, c.progressToken))
	}
	if c.Revision >= Newer {
		members = append(members,
			`"io.modelcontextprotocol/protocolVersion": "`+c.Revision+`"`,
			`"io.modelcontextprotocol/clientCapabilities": {}`,
			`"io.modelcontextprotocol/clientInfo": `+clientInfo)
	}
	if len(members) == 0 {
		return ""
	}
	return Raw("{" + strings.Join(members, ", ") + "}")
}

func (c Client) encode(method string, p Params) []byte {
	if meta := c.meta(); meta != "" {
		p.Meta = meta
	}
	id := cmp.Or(c.id, 1)
	if c.Pipe != nil {
		c.Pipe.sent++
		id = c.Pipe.sent
	}
	message, err := json.Marshal(struct {
		Version string `json:"jsonrpc"`
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  Params `json:"params"`
	}{"2.0", id, method, p})
	testkit.Must(c.T, err)
	return message
}

// Request returns the HTTP request for a call.
func (c Client) Request(ctx context.Context, method string, p Params) *http.Request {
	if c.Revision >= Newer {
		c = c.With("Mcp-Method", method)
		if method == "tools/call" || method == "prompts/get" || method == "resources/read" {
			c = c.With("Mcp-Name", cmp.Or(p.Name, p.URI))
		}
	}
	return c.post(ctx, c.encode(method, p))
}

func (c Client) post(ctx context.Context, message []byte) *http.Request {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, c.URL, bytes.NewReader(message))
	testkit.Must(c.T, err)
	r.Header = c.With("Content-Type", "application/json").With("Accept", "application/json, text/event-stream").
		With("Mcp-Protocol-Version", c.Revision).Header
	r.Host = cmp.Or(r.Header.Get("Host"), r.Host)
	return r
}

// Call sends a request, and returns its answer.
func (c Client) Call(method string, p Params) Answer {
	c.T.Helper()
	if c.Pipe != nil {
		return c.Send(string(c.encode(method, p)))
	}
	return Do(c.T, c.Request(context.Background(), method, p))
}

// Send sends a message as it is written, and returns its answer.
func (c Client) Send(message string) Answer {
	c.T.Helper()
	if c.Pipe == nil {
		return Do(c.T, c.post(context.Background(), []byte(message)))
	}
	c.Pipe.write(c.T, message)
	return c.Pipe.Next(c.T)
}

// Connect makes the first request of the client's generation.
func (c Client) Connect() Answer {
	c.T.Helper()
	if c.Revision >= Newer {
		return c.Call("server/discover", Params{})
	}
	a := c.Call("initialize", Params{ProtocolVersion: c.Revision, Capabilities: "{}", ClientInfo: clientInfo})
	if c.Pipe != nil && a.Error == nil {
		c.Pipe.write(c.T, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	}
	return a
}

// Read calls resources/read.
func (c Client) Read(uri string) Answer {
	c.T.Helper()
	return c.Call("resources/read", Params{URI: uri})
}

// Tool calls a tool.
func (c Client) Tool(name string, arguments Raw) Answer {
	c.T.Helper()
	return c.Call("tools/call", Params{Name: name, Arguments: arguments})
}

// List returns the name of each tool or prompt, or the URI of each resource or
// skill, from every page of a list method.
func (c Client) List(method string) (keys []string) {
	c.T.Helper()
	cursor := ""
	for {
		page := c.Call(method, Params{Cursor: cursor}).OK(c.T)
		keys = append(keys, page.Keys()...)
		cursor = page.NextCursor
		if cursor == "" {
			return keys
		}
	}
}

// httpClient has connections of its own. Those of the default client are closed whenever any test closes an httptest.Server.
var httpClient = &http.Client{Transport: &http.Transport{}}

// Do sends any HTTP request.
func Do(t testkit.T, r *http.Request) Answer {
	t.Helper()
	response, err := httpClient.Do(r)
	testkit.Must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	testkit.Must(t, err)
	a := parse(body)
	a.Status = response.StatusCode
	a.Header = response.Header
	return a
}
