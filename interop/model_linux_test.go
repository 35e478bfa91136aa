package interop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"sync"
	"testing"
)

// A dialect is how one maker's API words a model's answer, as the data of server-sent events.
type dialect struct {
	callTool func(turn int, arguments string) []string
	finish   []string
}

// A scriptedModel reads some URIs with read_resource, one in each turn, and keeps the last request that offered that tool.
type scriptedModel struct {
	*httptest.Server
	dialect dialect
	uris    []string

	mu    sync.Mutex
	turns int
	heard string
}

func startModel(t *testing.T, d dialect, uris ...string) *scriptedModel {
	m := &scriptedModel{dialect: d, uris: uris}
	m.Server = httptest.NewServer(m)
	t.Cleanup(m.Close)
	return m
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // a client that has gone needs no answer
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range m.answer(string(body)) {
		var event struct{ Type string }
		if json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
			fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

var offersOurTool = regexp.MustCompile(`mcp_+ambit`)

func (m *scriptedModel) answer(request string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !offersOurTool.MatchString(request) {
		return m.dialect.finish
	}
	m.heard = request
	if m.turns == len(m.uris) {
		return m.dialect.finish
	}
	m.turns++
	return m.dialect.callTool(m.turns, fmt.Sprintf(`{"uri": %q}`, m.uris[m.turns-1]))
}

func (m *scriptedModel) lastRequest() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.heard
}

func anthropicMessage(turn int, block, delta, stop string) []string {
	return []string{
		fmt.Sprintf(`{"type": "message_start", "message": {"id": "msg_%d", "type": "message", "role": "assistant", "model": "scripted", "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}}`, turn),
		`{"type": "content_block_start", "index": 0, "content_block": ` + block + `}`,
		`{"type": "content_block_delta", "index": 0, "delta": ` + delta + `}`,
		`{"type": "content_block_stop", "index": 0}`,
		`{"type": "message_delta", "delta": {"stop_reason": "` + stop + `"}, "usage": {"output_tokens": 1}}`,
		`{"type": "message_stop"}`,
	}
}

var anthropic = dialect{
	callTool: func(turn int, arguments string) []string {
		block := fmt.Sprintf(`{"type": "tool_use", "id": "toolu_%d", "name": "mcp__ambit__read_resource", "input": {}}`, turn)
		return anthropicMessage(turn, block, fmt.Sprintf(`{"type": "input_json_delta", "partial_json": %q}`, arguments), "tool_use")
	},
	finish: anthropicMessage(0, `{"type": "text", "text": ""}`, `{"type": "text_delta", "text": "Done."}`, "end_turn"),
}

func googleMessage(part string) []string {
	return []string{`{"candidates": [{"content": {"role": "model", "parts": [` + part + `]}, "finishReason": "STOP"}]}`}
}

var google = dialect{
	callTool: func(_ int, arguments string) []string {
		return googleMessage(`{"functionCall": {"name": "mcp_ambit_read_resource", "args": ` + arguments + `}}`)
	},
	finish: googleMessage(`{"text": "Done."}`),
}

func openAIMessage(item string) []string {
	return []string{
		`{"type": "response.output_item.done", "item": ` + item + `}`,
		`{"type": "response.completed", "response": {"id": "resp"}}`,
	}
}

var openAI = dialect{
	callTool: func(turn int, arguments string) []string {
		script := "text((await tools.mcp__ambit__read_resource(" + arguments + ")).content[0].text)" // Codex's models call tools from a script
		return openAIMessage(fmt.Sprintf(`{"type": "custom_tool_call", "call_id": "call_%d", "name": "exec", "input": %q}`, turn, script))
	},
	finish: openAIMessage(`{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}`),
}
