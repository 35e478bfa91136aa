package reader

import "syscall"

// program returns this same program, even after an upgrade has replaced its file.
func program() (string, error) { return "/proc/self/exe", nil }

// attributes end a reader with its server, even while PDFium is in a loop.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
