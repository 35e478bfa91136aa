package mailkit

import (
	"errors"
	"io"
	"log"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"ambit/internal/testkit"
)

// A Step is a point in an SMTP conversation at which the server can fail.
type Step string

// Steps are in the order that they come. At "dot" the server has read the message, and at "stored" it has kept it.
var Steps = []Step{"hello", "auth", "mail", "rcpt", "data", "dot", "stored"}

// Ways to fail.
var (
	ErrLater = &smtp.SMTPError{Code: 451, EnhancedCode: smtp.EnhancedCode{4, 3, 0}, Message: "come back later"}
	ErrNever = &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no such sample"}
	ErrDrop  = errors.New("the connection is dropped with no answer")
)

// A Delivery is a message that an SMTP server has kept.
type Delivery struct {
	From string
	To   []string
	Raw  string
}

// Field returns one of the header's.
func (d Delivery) Field(name string) string {
	if m, err := mail.ReadMessage(strings.NewReader(d.Raw)); err == nil {
		return m.Header.Get(name)
	}
	return ""
}

// An SMTP is a server that keeps what it is sent.
type SMTP struct {
	URL   string
	Quits atomic.Int32

	password string
	mu       sync.Mutex
	fail     func(step Step, address string) error
	inboxes  Server
	begun    int
	kept     []Delivery
}

// StartSMTP starts one that takes a password.
func StartSMTP(t testkit.T, password string) *SMTP {
	t.Helper()
	listener := listen(t)
	s := &SMTP{URL: "smtp://" + listener.Addr().String(), password: password}
	server := smtp.NewServer(smtp.BackendFunc(func(conn *smtp.Conn) (smtp.Session, error) {
		if conn.Hostname() == "localhost" { // as Google's relay does, https://support.google.com/a/answer/2956491
			return nil, &smtp.SMTPError{Code: 421, Message: "Try again later, closing connection. (EHLO)"}
		}
		c := &conversation{server: s, conn: conn}
		return c, c.reach("hello", "")
	}))
	server.AllowInsecureAuth = true
	server.Debug = quitCounter{&s.Quits}
	server.ErrorLog = log.New(io.Discard, "", 0)
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	t.Cleanup(func() { server.Close() })
	return s
}

type quitCounter struct{ quits *atomic.Int32 }

func (c quitCounter) Write(passed []byte) (int, error) {
	if string(passed) == "QUIT\r\n" {
		c.quits.Add(1)
	}
	return len(passed), nil
}

// Fail has fn decide each step from now on. The address is that of "mail" or "rcpt", or the username of "auth".
func (s *SMTP) Fail(fn func(step Step, address string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fail = fn
}

// DeliverTo also puts mail for the accounts of an IMAP server in their inboxes.
func (s *SMTP) DeliverTo(inboxes Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inboxes = inboxes
}

// Kept returns the messages so far, oldest first.
func (s *SMTP) Kept() []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.kept)
}

// Begun returns how many MAIL commands there have been.
func (s *SMTP) Begun() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.begun
}

type conversation struct {
	server *SMTP
	conn   *smtp.Conn
	Delivery
}

func (c *conversation) reach(step Step, address string) error {
	c.server.mu.Lock()
	fail := c.server.fail
	if step == "mail" {
		c.server.begun++
	}
	c.server.mu.Unlock()
	if fail == nil {
		return nil
	}
	err := fail(step, address)
	if errors.Is(err, ErrDrop) {
		c.conn.Conn().Close()
	}
	return err
}

func (c *conversation) Reset()                 { c.Delivery = Delivery{} }
func (*conversation) Logout() error            { return nil }
func (*conversation) AuthMechanisms() []string { return []string{sasl.Plain, "XOAUTH2"} }

func (c *conversation) Auth(mechanism string) (sasl.Server, error) {
	if mechanism == "XOAUTH2" {
		return bearer{c}, nil
	}
	return sasl.NewPlainServer(func(_, username, password string) error {
		if password != c.server.password { // as careless servers do, it repeats what it was sent
			return &smtp.SMTPError{Code: 535, Message: "wrong password " + password}
		}
		return c.reach("auth", username)
	}), nil
}

// A bearer takes the password as its token, as Dovecot does.
type bearer struct{ conversation *conversation }

func (b bearer) Next(response []byte) (challenge []byte, done bool, err error) {
	user, rest, _ := strings.Cut(string(response), "\x01")
	username, hasUser := strings.CutPrefix(user, "user=")
	if !hasUser || rest != "auth=Bearer "+b.conversation.server.password+"\x01\x01" {
		return nil, true, smtp.ErrAuthFailed
	}
	return nil, true, b.conversation.reach("auth", username)
}

func (c *conversation) Mail(from string, _ *smtp.MailOptions) error {
	c.From = from
	return c.reach("mail", from)
}

func (c *conversation) Rcpt(to string, _ *smtp.RcptOptions) error {
	err := c.reach("rcpt", to)
	if err == nil {
		c.To = append(c.To, to)
	}
	return err
}

func (c *conversation) Data(r io.Reader) error {
	if err := c.reach("data", ""); err != nil {
		return err
	}
	raw, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	if err := c.reach("dot", ""); err != nil {
		return err
	}
	c.Raw = string(raw)
	c.server.mu.Lock()
	inboxes := c.server.inboxes
	c.server.kept = append(c.server.kept, c.Delivery)
	c.server.mu.Unlock()
	for _, to := range c.To {
		if inboxes.Address != "" && (to == Help || to == Sales) {
			err = errors.Join(err, inboxes.receive(to, "INBOX", "Return-Path: <"+c.From+">\r\n"+c.Raw))
		}
	}
	inboxes.fileSent(c.Raw)
	if dropped := c.reach("stored", ""); errors.Is(dropped, ErrDrop) { // having kept it, it cannot say no
		return dropped
	}
	return err
}

func (s Server) fileSent(raw string) {
	if !s.filesSent {
		return
	}
	file := func() { _ = s.receive(Help, s.Folders().Sent, "X-Filed-By: server\r\n"+raw) } // it fails only once the test is over
	if s.filingDelay == 0 {
		file()
		return
	}
	time.AfterFunc(s.filingDelay, file)
}

func (s Server) receive(account, folder, raw string) error {
	c, err := imapclient.DialInsecure(s.Address, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	if err := c.Login(account, Password).Wait(); err != nil {
		return err
	}
	return appendTo(c, folder, raw, nil)
}
