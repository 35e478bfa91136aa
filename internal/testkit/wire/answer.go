package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"ambit/internal/testkit"
)

// An Answer is a message from the server, with its HTTP status and header if it has them.
type Answer struct {
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	Method string // of a notification
	Result *Result
	Error  *Error
}

// An Error is a JSON-RPC error.
type Error struct {
	Code    int
	Message string
}

// The error codes of JSON-RPC.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// ResourceNotFound returns the code that a generation has for a resource that does not exist.
func ResourceNotFound(revision string) int {
	if revision < Newer {
		return -32002
	}
	return InvalidParams
}

// A Result is that of any method.
type Result struct {
	ResultType, CacheScope        string
	TTLMs                         *int
	ProtocolVersion, Instructions string
	Capabilities                  json.RawMessage

	Resources, Prompts, Tools, Skills []Row
	Skill                             Row
	NextCursor                        string
	Completion                        struct{ Values []string }

	Contents, Content []Content
	Messages          []struct{ Content Content }
	StructuredContent json.RawMessage
	IsError           bool
}

// A Row is a resource, prompt, tool or skill.
type Row struct {
	URI, Name, Description, Digest string
	Size                           int
	Resources                      []Row
	InputSchema                    json.RawMessage
	Annotations                    struct{ ReadOnlyHint, DestructiveHint, OpenWorldHint bool }
}

// A Content is a resource's contents, or a part of a tool's result or a prompt.
type Content struct {
	Type, MIMEType string
	Text           *string
	Blob, Data     []byte
}

func parse(body []byte) Answer {
	a := Answer{Body: string(body)}
	message := bytes.TrimPrefix(body, []byte("event: message\ndata: ")) // a stream that ended after one event
	_ = json.Unmarshal(message, &a)                                     // what is not JSON-RPC has neither a result nor an error
	return a
}

// OK returns the result, and stops the test if the request or the tool failed.
func (a Answer) OK(t testkit.T) *Result {
	t.Helper()
	if a.Result == nil || a.Result.IsError {
		t.Fatalf("the request failed with status %d: %s", a.Status, a.Body)
	}
	return a.Result
}

// ToolError returns the text of a tool error, and stops the test on any other answer.
func (a Answer) ToolError(t testkit.T) string {
	t.Helper()
	if a.Result == nil || !a.Result.IsError {
		t.Fatalf("want a tool error, got status %d: %s", a.Status, a.Body)
	}
	return a.Result.Text()
}

// WantError fails the test unless the answer is a JSON-RPC error that has the code, and holds the message.
func WantError(t testkit.T, a Answer, code int, message string) {
	t.Helper()
	if a.Error == nil || a.Error.Code != code || !strings.Contains(a.Error.Message, message) {
		t.Errorf("want error %d with %q, got status %d: %.500s", code, message, a.Status, a.Body)
	}
}

// Keys returns the URI, or else the name, of each row.
func (r *Result) Keys() (keys []string) {
	for _, row := range slices.Concat(r.Resources, r.Prompts, r.Tools, r.Skills) {
		keys = append(keys, cmp.Or(row.URI, row.Name))
	}
	return keys
}

// Text joins all content, decoded.
func (r *Result) Text() string {
	parts := slices.Concat(r.Contents, r.Content)
	for _, message := range r.Messages {
		parts = append(parts, message.Content)
	}
	var text strings.Builder
	for _, part := range parts {
		if part.Text != nil {
			text.WriteString(*part.Text)
		}
		text.Write(slices.Concat(part.Blob, part.Data))
	}
	return text.String()
}

// Structured decodes the structured content of a tool's result.
func Structured[V any](t testkit.T, a Answer) *V {
	t.Helper()
	v := new(V)
	testkit.Must(t, json.Unmarshal(a.OK(t).StructuredContent, v))
	return v
}
