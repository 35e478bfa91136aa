package reader_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/mail/message"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
)

// These tests are not parallel, so every reader process is their own.

func TestProcessStartsOnFirstNeedAndIsGivenNothing(t *testing.T) {
	t.Setenv("AMBIT_SECRET_KEY", "a sample secret")
	database, err := os.Create(filepath.Join(t.TempDir(), "ambit.db"))
	testkit.Must(t, err)
	defer database.Close()
	r := mailkit.Reader(t)
	testkit.Equal(t, len(testkit.Readers(os.Getpid())), 0)
	for range 3 {
		_, err := r.Message(t.Context(), []byte("\ntext"))
		testkit.Must(t, err)
	}
	running := testkit.Readers(os.Getpid())
	testkit.Equal(t, len(running), 1)

	environment, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", running[0]))
	testkit.Must(t, err)
	testkit.Equal(t, string(environment), "")
	open, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", running[0]))
	for _, link := range open {
		if target, _ := os.Readlink(link); strings.Contains(target, "ambit.db") || strings.Contains(target, "socket") {
			t.Errorf("the reader has %s open", target)
		}
	}
	r.Close()
	testkit.Equal(t, len(testkit.Readers(os.Getpid())), 0)
}

func TestSignalAtAnyMomentLosesNothing(t *testing.T) {
	r := mailkit.Reader(t)
	var raws [][]byte
	for i := range 60 { // each reply fills the pipe, so the process is at work whenever one is taken
		raws = append(raws, fmt.Appendf(nil, "Subject: %d\n\n%s", i, bytes.Repeat([]byte("word "), 30_000)))
	}
	signals := map[int]syscall.Signal{0: syscall.SIGKILL, 7: syscall.SIGTERM, 20: syscall.SIGQUIT, 30: syscall.SIGSTOP, 45: syscall.SIGINT, 59: syscall.SIGKILL}
	next := 0
	each := func(i int, m message.Message) error {
		testkit.Equal(t, fmt.Sprint(i, " ", m.Subject, " ", len(m.Text), m.Problem), fmt.Sprint(next, " ", next, " ", 5*30_000-1))
		next++
		for _, id := range testkit.Readers(os.Getpid()) {
			_ = syscall.Kill(id, signals[i]) // 0 sends none
		}
		return nil
	}
	testkit.Must(t, r.Messages(t.Context(), raws, each))
	testkit.Equal(t, next, 60)

	m, err := r.Message(t.Context(), []byte("\nafter it was killed while idle"))
	testkit.Must(t, err)
	testkit.Equal(t, m.Text+m.Problem, "after it was killed while idle")
}
