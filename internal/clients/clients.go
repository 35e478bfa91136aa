// Package clients writes what a person pastes into an MCP client to connect it. It does no I/O.
package clients

import (
	"encoding/json"
	"regexp"
	"strings"
)

// A Setting is the text for one client.
type Setting struct{ Client, Where, Text string }

type server struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
}

func (s server) under(field string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(map[string]map[string]server{field: {"ambit": s}}) // strings always encode
	return strings.TrimSpace(text.String())
}

// HTTP returns the settings for an endpoint. With "" for the key, a client sends none.
func HTTP(endpoint, key string) []Setting {
	s := server{Type: "http", URL: endpoint}
	command := []string{"claude", "mcp", "add", "--transport", "http", "ambit", endpoint}
	signIn := "MCP OAuth2, or Bearer Auth with a key"
	if key != "" {
		s.Headers = map[string]string{"Authorization": "Bearer " + key}
		command = append(command, "--header", "Authorization: Bearer "+key)
		signIn = "Bearer Auth, with " + key
	}
	return []Setting{
		{"Claude Code", "in a terminal", Shell(command...)},
		{"Cursor and others", "in mcp.json", s.under("mcpServers")},
		{"VS Code", "in .vscode/mcp.json", s.under("servers")},
		{"n8n", "in an MCP Client Tool node", "Endpoint: " + endpoint + "\nServer Transport: HTTP Streamable\nAuthentication: " + signIn},
	}
}

// Stdio returns the settings for a client that starts the server itself.
func Stdio(key, program string, args ...string) []Setting {
	command := append([]string{"claude", "mcp", "add", "ambit", "--env", "AMBIT_KEY=" + key, "--", program}, args...)
	return []Setting{
		{"Claude Code", "in a terminal", Shell(command...)},
		{"Cursor and others", "in mcp.json", server{Command: program, Args: args, Env: map[string]string{"AMBIT_KEY": key}}.under("mcpServers")},
	}
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Shell returns a command for a POSIX shell, in which each word stays one word.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
