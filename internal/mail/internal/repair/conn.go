// Package repair stands between an IMAP server and the go-imap client. That client closes
// the connection at the first response that it cannot parse, and real servers send many
// such. This package passes on only the responses that Ambit uses, each in a form that the
// client takes. It mends the faults that are known, and notes what else it had to leave out.
package repair

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"sync/atomic"
)

// maxNotes is how many unreadable responses are remembered at a time.
const maxNotes = 10

var (
	errNotIMAP     = errors.New("it does not speak IMAP on that port")
	errWrongLength = errors.New("it sent a message that was not of the length it announced")
)

// A Failure is why a connection ended.
type Failure struct {
	Bye   string // the server's last words, if it had any
	Cause error
}

func (f *Failure) Error() string {
	if f.Bye != "" {
		return "the server closed it, saying: " + f.Bye
	}
	if errors.Is(f.Cause, io.EOF) {
		return "the server closed it"
	}
	return f.Cause.Error()
}

func (f *Failure) Unwrap() error { return f.Cause }

// A Conn is a connection whose reads are repaired. One goroutine may read it, and any may call the other methods.
type Conn struct {
	net.Conn
	in       *bufio.Reader
	received atomic.Int64

	expectsMessages atomic.Bool

	ready      []byte // repaired, and not yet read
	hasGreeted bool
	answer     answer
	fetch      *fetchResponse // that is waiting for the end of a literal, if any

	mu           sync.Mutex
	greeting     string
	bye          string
	failure      *Failure
	unreadable   []string
	hasBadModSeq bool
	spellings    map[string]string // how the server writes a folder's name, by how the client does
}

// New returns a Conn for a connection on which the server has yet to greet.
func New(conn net.Conn) *Conn {
	c := &Conn{Conn: conn, spellings: map[string]string{}}
	c.in = bufio.NewReaderSize(counter{from: conn, total: &c.received}, 32<<10)
	return c
}

type counter struct {
	from  io.Reader
	total *atomic.Int64
}

func (c counter) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.total.Add(int64(n))
	return n, err
}

// TakeReceived returns how many bytes the server has sent since the last call.
func (c *Conn) TakeReceived() int64 { return c.received.Swap(0) }

// ExpectMessages passes on whole messages until done is called. At other times they are left
// out, since only a caller that has asked for them reads them without holding them in memory.
func (c *Conn) ExpectMessages() (done func()) {
	c.expectsMessages.Store(true)
	return func() { c.expectsMessages.Store(false) }
}

// Greeting returns the text of the server's first line.
func (c *Conn) Greeting() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.greeting
}

// HasBadModSeq reports whether the server has given a message a mod-sequence that cannot be one.
func (c *Conn) HasBadModSeq() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.hasBadModSeq
}

// TakeUnreadable names what the server has sent since the last call that was needed, and could not be read.
func (c *Conn) TakeUnreadable() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	taken := c.unreadable
	c.unreadable = nil
	return taken
}

func (c *Conn) noteUnreadable(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unreadable) < maxNotes {
		c.unreadable = append(c.unreadable, fmt.Sprintf(format, args...))
	}
}

// Read returns a [*Failure] once the connection has ended.
func (c *Conn) Read(p []byte) (int, error) {
	for len(c.ready) == 0 {
		if c.fetch != nil && c.fetch.literalLeft > 1 {
			return c.readLiteral(p)
		}
		if err := c.repairNext(); err != nil {
			c.ready = nil
			return 0, c.fail(err)
		}
	}
	n := copy(p, c.ready)
	c.ready = c.ready[n:]
	return n, nil
}

// readLiteral passes a message on as it comes, but for its last byte. See [Conn.resumeFetch].
func (c *Conn) readLiteral(p []byte) (int, error) {
	n, err := c.in.Read(p[:min(int64(len(p)), c.fetch.literalLeft-1)])
	c.fetch.literalLeft -= int64(n)
	if err != nil {
		return n, c.fail(err)
	}
	return n, nil
}

// fail ends the connection, and returns the first reason that it had to end.
func (c *Conn) fail(cause error) error {
	c.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure == nil {
		c.failure = &Failure{Bye: c.bye, Cause: cause}
	}
	return c.failure
}

// Write sends a command. Once the connection has ended, it returns the [*Failure] that says why.
func (c *Conn) Write(command []byte) (int, error) {
	if _, err := c.Conn.Write(c.respell(command)); err != nil {
		return 0, c.fail(err)
	}
	return len(command), nil
}

func (c *Conn) emit(parts ...string) {
	for _, part := range parts {
		c.ready = append(c.ready, part...)
	}
}

// readLine returns a line without its ending.
func (c *Conn) readLine() (string, error) {
	var line strings.Builder
	for {
		part, err := c.in.ReadSlice('\n')
		line.Write(part)
		if line.Len() > maxLine {
			return "", errLongLine
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil {
			return "", err
		}
		if err := c.answer.addLine(line.Len()); err != nil {
			return "", err
		}
		return strings.ReplaceAll(strings.TrimRight(line.String(), "\r\n "), "\r", " "), nil
	}
}

// inlineLiterals reads the rest of a response, and returns all of it with each literal as a quoted string.
func (c *Conn) inlineLiterals(line string) (string, error) {
	var whole strings.Builder
	for {
		before, size, hasLiteral := cutLiteral(line)
		whole.WriteString(before)
		if !hasLiteral {
			return whole.String(), nil
		}
		if size > int64(maxLine-whole.Len()) {
			return "", errLongLine
		}
		literal, err := c.readWhole(size)
		if err != nil {
			return "", err
		}
		whole.WriteString(quote(literal))
		line, err = c.readLine()
		if err != nil {
			return "", err
		}
	}
}

// readWhole returns a literal whose size the caller has bounded.
func (c *Conn) readWhole(size int64) (string, error) {
	literal := make([]byte, size)
	if _, err := io.ReadFull(c.in, literal); err != nil {
		return "", err
	}
	return string(literal), c.answer.addLine(len(literal))
}

// skip reads past a literal.
func (c *Conn) skip(size int64) error {
	if size > maxLiteral {
		return errLongLiteral
	}
	_, err := io.CopyN(io.Discard, c.in, size)
	return err
}
