package serverkit

import (
	"net"
	"sync"
	"sync/atomic"

	"ambit/internal/testkit"
)

// A listener closes, with itself, each connection that has sent nothing. An HTTP client
// may dial one that it never uses, and a server that shuts down waits five seconds for that.
type listener struct {
	net.Listener

	mu       sync.Mutex
	accepted []*conn
	isClosed bool
}

func listen(t testkit.T) *listener {
	t.Helper()
	inner, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	return &listener{Listener: inner}
}

func (l *listener) Accept() (net.Conn, error) {
	inner, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isClosed {
		inner.Close()
		return nil, net.ErrClosed
	}
	c := &conn{TCPConn: inner.(*net.TCPConn)}
	l.accepted = append(l.accepted, c)
	return c, nil
}

func (l *listener) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isClosed = true
	for _, c := range l.accepted {
		if !c.isUsed.Load() {
			c.Close()
		}
	}
	return l.Listener.Close()
}

type conn struct {
	*net.TCPConn
	isUsed atomic.Bool
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.TCPConn.Read(p)
	if n > 0 {
		c.isUsed.Store(true)
	}
	return n, err
}
