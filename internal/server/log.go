package server

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"ambit/internal/mcpserver"
	"ambit/internal/token"
	"ambit/internal/words"
)

// maxLogged is how many characters of a client's text a log line holds.
const maxLogged = 300

// loggable returns a client's text without any key that was pasted into it.
func loggable(text string) string { return words.Shorten(token.Redact(text), maxLogged) }

// observe logs and counts an MCP request.
func (s *Server) observe(ctx context.Context, r mcpserver.Record) {
	s.metrics.observeMCP(r)
	level := slog.LevelInfo
	if r.Method == "ping" || strings.HasPrefix(r.Method, "notifications/") {
		level = slog.LevelDebug
	}
	if !s.Logger.Enabled(ctx, level) {
		return
	}
	attrs := []slog.Attr{slog.String("method", r.Method), slog.String("outcome", string(r.Outcome)), slog.Duration("duration", r.Duration)}
	for _, optional := range [][2]string{
		{"target", r.Target}, {"scope", r.Scope}, {"revision", r.Revision}, {"person", r.Who.Person}, {"credential", r.Who.Credential},
	} {
		if optional[1] != "" {
			attrs = append(attrs, slog.String(optional[0], loggable(optional[1])))
		}
	}
	s.Logger.LogAttrs(ctx, level, "mcp request", attrs...)
}

// logged logs and counts each HTTP request. It never logs a query or a header,
// where a client might have put a secret.
func (s *Server) logged(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start := time.Now()
		recorder := &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(recorder, r)
		s.metrics.observeHTTP(r.Pattern, recorder.status)

		// MCP requests have a line of their own, and probes would drown the rest.
		level := slog.LevelDebug
		hasFailed := recorder.status >= http.StatusBadRequest && recorder.status != http.StatusMethodNotAllowed
		if hasFailed || r.URL.Path == "/reindex" {
			level = slog.LevelInfo
		}
		if s.Logger.Enabled(r.Context(), level) {
			s.Logger.LogAttrs(r.Context(), level, "http request",
				slog.String("method", loggable(r.Method)), slog.String("path", loggable(r.URL.Path)),
				slog.Int("status", recorder.status), slog.Duration("duration", time.Since(start)), slog.String("remote", r.RemoteAddr))
		}
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets a handler flush a stream.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
