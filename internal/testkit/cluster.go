package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// A Cluster is a PostgreSQL server of one test's own, which that test may restart.
type Cluster struct {
	URL string

	t        testing.TB
	bin, dir string
}

// StartCluster starts one until the test ends.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	c := &Cluster{t: t, dir: Files{}.Dir(t)}
	port := FreePort(t)
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/pg_ctl"); debian != nil {
		c.bin = filepath.Dir(debian[0])
	} else {
		c.bin = filepath.Dir(Program(t, "pg_ctl"))
	}
	if os.Getuid() == 0 {
		Output(t, exec.CommandContext(t.Context(), "chown", "nobody", c.dir))
	}
	c.control("init", "-o", "--auth=trust --username=postgres --encoding=UTF8 --no-locale --no-sync")
	c.control("start", "-o", "-p "+port+" -h 127.0.0.1 -k '' -c fsync=off")
	t.Cleanup(func() { c.control("stop", "-m", "immediate") })
	c.URL = "postgres://postgres@127.0.0.1:" + port + "/postgres"
	return c
}

// Restart ends every session, cleanly for "fast" or as a crash would for "immediate", and returns when the server takes new ones.
func (c *Cluster) Restart(mode string) { c.control("restart", "-m", mode) }

func (c *Cluster) control(args ...string) {
	c.t.Helper()
	args = append([]string{filepath.Join(c.bin, "pg_ctl"), "-D", filepath.Join(c.dir, "data"), "-l", filepath.Join(c.dir, "log")}, args...)
	if os.Getuid() == 0 { // it will not run as root
		args = append([]string{"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"}, args...)
	}
	cmd := exec.Command(args[0], args[1:]...) //nolint:noctx // it also stops the server, after the test's context has ended
	cmd.Dir = c.dir
	Output(c.t, cmd)
}
