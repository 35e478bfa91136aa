package remote

import (
	"net"
	"sync"
	"time"
)

// A server that is never quiet for long must also send minProgress bytes of an answer in each slowPeriods quiet times.
const (
	minProgress = 16 << 10
	slowPeriods = 4
)

// A watchedConn sets its own deadlines. The IMAP client would wait for ever for an answer to begin, or for a trickle to end.
type watchedConn struct {
	net.Conn
	quiet time.Duration

	// These count from the last write, or from the last minProgress bytes. Time that the reader spends elsewhere is not the server's.
	mu       sync.Mutex
	waited   time.Duration
	received int
	waitFrom time.Time // when the read that is under way began to count
}

func (c *watchedConn) Read(p []byte) (int, error) {
	c.beginRead()
	n, err := c.Conn.Read(p)
	c.endRead(n)
	return n, err
}

func (c *watchedConn) beginRead() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wait()
}

func (c *watchedConn) endRead(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waited += time.Since(c.waitFrom)
	c.received += n
	if c.received >= minProgress {
		c.waited = 0
		c.received = 0
	}
}

func (c *watchedConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	c.waited = 0
	c.received = 0
	c.wait()
	c.mu.Unlock()
	return c.Conn.Write(p)
}

// wait sets the deadline. The caller holds the lock.
func (c *watchedConn) wait() {
	c.waitFrom = time.Now()
	left := min(c.quiet, slowPeriods*c.quiet-c.waited)
	_ = c.Conn.SetDeadline(c.waitFrom.Add(left)) // if it fails, so will the read or the write
}

func (*watchedConn) SetDeadline(time.Time) error      { return nil }
func (*watchedConn) SetReadDeadline(time.Time) error  { return nil }
func (*watchedConn) SetWriteDeadline(time.Time) error { return nil }
