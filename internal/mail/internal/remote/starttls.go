package remote

import (
	"bufio"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"strings"
)

// Ambit does STARTTLS itself. The IMAP client's own would put TLS above package repair, and
// the SMTP client's would begin with "EHLO localhost", which Google's relay refuses.

// maxBeforeTLS bounds what a server may send before TLS has started, in bytes.
const maxBeforeTLS = 64 << 10

func errNoTLS(cause error) error { return fmt.Errorf("STARTTLS is required, and failed: %w", cause) }

// secureIMAP starts TLS, RFC 9051 section 6.2.1. Whatever else came in the clear is dropped with its buffer.
func secureIMAP(conn net.Conn, config *tls.Config) (net.Conn, error) {
	plain := textproto.NewReader(bufio.NewReader(io.LimitReader(conn, maxBeforeTLS)))
	greeting, err := plain.ReadLine()
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(greeting, "* OK") { // a PREAUTH would leave the whole session in the clear
		return nil, errors.New(greeting)
	}
	if _, err := io.WriteString(conn, "S STARTTLS\r\n"); err != nil {
		return nil, err
	}
	for {
		line, err := plain.ReadLine()
		if err != nil {
			return nil, err
		}
		answer, isTagged := strings.CutPrefix(line, "S ")
		if !isTagged {
			continue
		}
		if !strings.HasPrefix(strings.ToUpper(answer), "OK") {
			return nil, errors.New(answer)
		}
		// The first greeting names the provider. As mere text, its capabilities are not believed.
		return handshake(conn, config, "* OK After "+greeting)
	}
}

// secureSMTP starts TLS, RFC 3207.
func secureSMTP(conn net.Conn, config *tls.Config, ownName string) (net.Conn, error) {
	plain := textproto.NewReader(bufio.NewReader(io.LimitReader(conn, maxBeforeTLS)))
	if _, _, err := plain.ReadResponse(220); err != nil {
		return nil, err
	}
	ask := func(command string, wanted int) error {
		if _, err := io.WriteString(conn, command+"\r\n"); err != nil {
			return err
		}
		_, _, err := plain.ReadResponse(wanted)
		return err
	}
	if err := ask("EHLO "+ownName, 250); err != nil {
		return nil, err
	}
	if err := ask("STARTTLS", 220); err != nil {
		return nil, err
	}
	return handshake(conn, config, "220 ready")
}

// handshake returns a secure connection that begins with a greeting, since a client waits for one.
func handshake(conn net.Conn, config *tls.Config, greeting string) (net.Conn, error) {
	secure := tls.Client(conn, config)
	if err := secure.Handshake(); err != nil { //nolint:noctx // greeted closes conn if this takes too long
		return nil, err
	}
	return filteredConn{Conn: secure, in: io.MultiReader(strings.NewReader(greeting+"\r\n"), secure)}, nil
}

// A filteredConn is read through another reader.
type filteredConn struct {
	net.Conn
	in io.Reader
}

func (c filteredConn) Read(p []byte) (int, error) { return c.in.Read(p) }
