package wire

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"time"

	"ambit/internal/testkit"
)

// A Stream is messages from the server, one to a line or one to a server-sent event.
type Stream struct{ messages chan Answer }

func newStream(r io.ReadCloser) Stream {
	s := Stream{make(chan Answer, 1000)}
	go func() {
		defer r.Close()
		defer close(s.messages)
		lines := bufio.NewReader(r)
		for {
			line, err := lines.ReadBytes('\n')
			line = bytes.TrimPrefix(line, []byte("data: "))
			if bytes.HasPrefix(line, []byte("{")) {
				s.messages <- parse(line)
			}
			if err != nil {
				return
			}
		}
	}()
	return s
}

// Next waits for a message. It returns the zero Answer once the stream has ended.
func (s Stream) Next(t testkit.T) (a Answer) {
	t.Helper()
	select {
	case a = <-s.messages:
	case <-time.After(time.Minute):
		t.Fatalf("gave up waiting for a message")
	}
	return a
}

// Rest waits for the stream to end, and returns the methods of the notifications still in it.
func (s Stream) Rest(t testkit.T) (methods []string) {
	t.Helper()
	for a := s.Next(t); a.Body != ""; a = s.Next(t) {
		if a.Method != "" {
			methods = append(methods, a.Method)
		}
	}
	return methods
}

// A Pipe is a server's standard input and output.
type Pipe struct {
	Stream
	in   io.Writer
	sent int
}

// NewPipe returns the pipe to a server that reads in and writes out.
func NewPipe(in io.Writer, out io.ReadCloser) *Pipe { return &Pipe{Stream: newStream(out), in: in} }

func (p *Pipe) write(t testkit.T, line string) {
	t.Helper()
	_, err := io.WriteString(p.in, line+"\n")
	testkit.Must(t, err)
}

// Listen subscribes to changes of resources and prompts until ctx ends, and
// returns once the server has acknowledged that.
func (c Client) Listen(ctx context.Context) (s Stream) {
	c.T.Helper()
	const method = "subscriptions/listen"
	p := Params{Notifications: `{"resourcesListChanged": true, "promptsListChanged": true}`}
	if c.Pipe != nil {
		c.Pipe.write(c.T, string(c.encode(method, p)))
		s = c.Pipe.Stream
	} else {
		response, err := httpClient.Do(c.Request(ctx, method, p)) //nolint:bodyclose // the stream does
		testkit.Must(c.T, err)
		s = newStream(response.Body)
	}
	if a := s.Next(c.T); a.Method != "notifications/subscriptions/acknowledged" {
		c.T.Fatalf("want an acknowledgement, got %s", a.Body)
	}
	return s
}
