package mailkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/testkit"
)

// cyrusPrograms is where Debian keeps them.
const cyrusPrograms = "/usr/lib/cyrus/bin"

// cyrusConfig is for version 3.6.
const cyrusConfig = `
configdirectory: %[1]s/state
proc_path: %[1]s/state/proc
mboxname_lockpath: %[1]s/state/lock
partition-default: %[1]s/mail
sievedir: %[1]s/sieve
cyrus_user: %[2]s
servername: localhost
virtdomains: userid
allowplaintext: yes
failedloginpause: 0
sasl_mech_list: PLAIN
sasl_pwcheck_method: auxprop
sasl_auxprop_plugin: sasldb
sasl_sasldb_path: %[1]s/passwords
imapidlepoll: 1
skiplist_unsafe: yes
autocreate_quota: 0
autocreate_inbox_folders: Sent|Drafts|Junk|Trash
xlist-sent: Sent
xlist-drafts: Drafts
xlist-junk: Junk
xlist-trash: Trash
`

const cyrusServices = `
START {
  recover cmd="%[1]s/ctl_cyrusdb -C %[2]s/imapd.conf -r"
}
SERVICES {
  imap cmd="%[2]s/imapd -C %[2]s/imapd.conf" listen="%[3]s" proto="tcp4" prefork=1
}
`

// StartCyrus starts a second real IMAP server, with Sent, Drafts, Junk and Trash. It runs until the test ends.
// Debian's package of its imapd conflicts with Dovecot's, so that program may be on the PATH as cyrus-imapd instead.
func StartCyrus(t testing.TB) Server {
	t.Helper()
	master := testkit.Program(t, filepath.Join(cyrusPrograms, "master"))
	imapd := filepath.Join(cyrusPrograms, "imapd")
	if _, err := os.Stat(imapd); err != nil {
		imapd = testkit.Program(t, "cyrus-imapd")
	}
	program, err := os.ReadFile(imapd)
	testkit.Must(t, err)

	account := serverAccount(t, "cyrus")
	s := Server{Address: "127.0.0.1:" + testkit.FreePort(t)}
	dir := testkit.Files{"state/db/.keep": "", "state/socket/.keep": "", "mail/.keep": "", "imapd": string(program)}.Dir(t)
	testkit.Must(t, os.Chmod(filepath.Join(dir, "imapd"), 0o700))
	testkit.Files{
		"imapd.conf": fmt.Sprintf(cyrusConfig, dir, account.Username),
		"cyrus.conf": fmt.Sprintf(cyrusServices, cyrusPrograms, dir, s.Address),
	}.Write(t, dir)
	for _, address := range []string{Help, Sales} {
		add := exec.CommandContext(t.Context(), testkit.Program(t, "/usr/sbin/saslpasswd2"), "-p", "-c", "-f", filepath.Join(dir, "passwords"), address)
		add.Stdin = strings.NewReader(Password)
		testkit.Output(t, add)
	}
	giveTo(t, account, dir)

	running := exec.Command(master, "-C", dir+"/imapd.conf", "-M", dir+"/cyrus.conf", "-p", dir+"/pid") //nolint:noctx // it is ended with its children
	leadGroup(running)
	testkit.Must(t, running.Start())
	t.Cleanup(func() {
		signalGroup(running, syscall.SIGKILL)
		_ = running.Wait() // it was killed
		testkit.Eventually(t, "Cyrus's port closes", func() bool { return !listens(s.Address) })
	})
	testkit.Eventually(t, "Cyrus listens", func() bool { return listens(s.Address) })
	return s
}

// serverAccount returns the account that a server runs as. None will handle mail as root.
func serverAccount(t testing.TB, ifRoot string) *user.User {
	account, err := user.Current()
	if os.Getuid() == 0 {
		account, err = user.Lookup(ifRoot)
	}
	testkit.Must(t, err)
	return account
}

func giveTo(t testing.TB, account *user.User, dir string) {
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	testkit.Must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error { return os.Lchown(path, uid, gid) }))
}

func listens(address string) bool {
	conn, err := net.Dial("tcp", address) //nolint:noctx // it is also for after the test's context has ended
	return err == nil && conn.Close() == nil
}
