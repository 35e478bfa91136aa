package bench

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"ambit/internal/testkit"
	"ambit/internal/testkit/wire"
)

// firstAnswer starts a server, and returns how long it took to answer a read.
func firstAnswer(b *testing.B, cmd *exec.Cmd, uri string) (*testkit.Process, served, float64) {
	start := time.Now()
	p := testkit.Start(b, cmd)
	u, err := url.Parse(p.URL)
	testkit.Must(b, err)
	testkit.Eventually(b, "the server listens", func() bool {
		conn, err := new(net.Dialer).DialContext(b.Context(), "tcp", u.Host)
		return err == nil && conn.Close() == nil
	})
	c := wire.Client{T: b, Revision: wire.Older, URL: p.URL}
	testkit.Contains(b, c.Read(uri).OK(b).Text(), "name: s9999")
	return p, served{c, p.Pid}, time.Since(start).Seconds()
}

func peakMegabytes(b *testing.B, pid int) (kilobytes float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	testkit.Must(b, err)
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(peak, &kilobytes)
	testkit.Must(b, err)
	return kilobytes / 1024
}

func BenchmarkStartBesideFastMCP(b *testing.B) {
	python := testkit.Program(b, "python3")
	if exec.CommandContext(b.Context(), python, "-c", "import fastmcp").Run() != nil {
		testkit.Missing(b, "fastmcp for the python3 on the PATH")
	}
	ambit, dir := testkit.Build(b), skills(b, 10_000)
	p, ours, start := firstAnswer(b, ambit.Command(b, "serve", "--listen", "127.0.0.1:0", "lib="+dir), fmt.Sprintf(skillURI, 9999))
	memory, asked := peakMegabytes(b, p.Pid), time.Now()
	wire.Do(b, ours.searches().request(0)).OK(b)
	search, searched := time.Since(asked).Seconds(), peakMegabytes(b, p.Pid)

	const theirURI = "skill://s%d/SKILL.md"
	p, theirs, theirStart := firstAnswer(b, exec.CommandContext(b.Context(), python, "fastmcp_server.py", dir, testkit.FreePort(b)), fmt.Sprintf(theirURI, 9999))
	ratio("Start to first answer with 10,000 skills, beside FastMCP", start, theirStart, "s", 0.5)
	ratio("Peak memory by then", memory, peakMegabytes(b, p.Pid), "MB", 1)
	ratio("Peak memory once Ambit has searched too", searched, peakMegabytes(b, p.Pid), "MB", 1)
	amount("A search at that moment, which waits for the index", search, "s", 0)
	ourReads, theirReads := ours.reads(skillURI, 1000), theirs.reads(theirURI, 1000)
	measure(b, 1, ourReads, theirReads)
	ratio("CPU of a read of 1,000 of those skills, beside FastMCP", ourReads.cpu, theirReads.cpu, "µs", 0)
}
