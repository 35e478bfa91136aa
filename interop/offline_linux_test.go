package interop

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"ambit/internal/testkit"
)

// programVariable holds the path of the built program, in a test that has been started again offline.
const programVariable = "INTEROP_PROGRAM"

// offline runs a test in a process of its own, in a network namespace that has only loopback, so that no client can call out.
func offline(t *testing.T, test func(t *testing.T, ambit testkit.Binary)) {
	t.Helper()
	if program := os.Getenv(programVariable); program != "" {
		raiseLoopback(t)
		test(t, testkit.Binary{Path: program, DataDir: t.TempDir()})
		return
	}
	node(t)
	unshare := testkit.Program(t, "unshare")
	if exec.CommandContext(t.Context(), unshare, "--map-root-user", "--net", "true").Run() != nil {
		testkit.Missing(t, "the right to make a network namespace")
	}
	again := exec.CommandContext(t.Context(), unshare, "--map-root-user", "--net", os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$")
	again.Env = []string{"PATH=" + os.Getenv("PATH"), "CI=" + os.Getenv("CI"), programVariable + "=" + build(t).Path}
	testkit.Contains(t, testkit.Output(t, again), "--- PASS: "+t.Name())
}

func raiseLoopback(t *testing.T) {
	t.Helper()
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	testkit.Must(t, err)
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	testkit.Must(t, err)
	request.SetUint16(unix.IFF_UP)
	testkit.Must(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))

	routes, err := os.ReadFile("/proc/net/route")
	testkit.Must(t, err)
	if strings.Count(string(routes), "\n") > 1 { // its first line is a heading
		t.Fatalf("the network has a way out:\n%s", routes)
	}
}

// A user has an empty home, and no variable but those that a test gives.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T, env ...string) user {
	t.Helper()
	modules, err := filepath.Abs("node_modules")
	testkit.Must(t, err)
	claude, _ := filepath.Glob(filepath.Join(modules, "@anthropic-ai", "claude-code-linux-*")) // its link in .bin needs an install script
	path := slices.Concat(claude, []string{filepath.Join(modules, ".bin"), os.Getenv("PATH")})
	home := t.TempDir()
	return user{t: t, home: home, env: append(env, "HOME="+home, "PATH="+strings.Join(path, ":"))}
}

func (u user) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), 5*time.Minute)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir = u.home
	cmd.Env = u.env
	cmd.WaitDelay = time.Second
	return cmd
}

// run types a line into a shell, and returns all that it prints.
func (u user) run(line string) string {
	u.t.Helper()
	out, err := u.command(line).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}
