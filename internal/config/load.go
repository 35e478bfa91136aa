package config

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"

	"ambit/internal/fault"
	"ambit/internal/textfile"
	"ambit/internal/yamldoc"
)

// MaxFileSize is the largest config file, in bytes.
const MaxFileSize = 4 << 20

// An Error is a fault in the config file or in a source argument.
type Error struct {
	File  string // "" for an argument
	Line  int    // 0 when the fault has no line
	Cause string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Cause
	case e.Line == 0:
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// Kind makes it a [fault.Error].
func (e *Error) Kind() fault.Kind { return fault.KindInvalid }

// Load reads the config file, unless file is "", and adds a library for each
// [NAME=]SOURCE argument. Any error is an [*Error].
func Load(file string, args []string) (*Config, error) {
	c := &Config{}
	if file != "" {
		data, err := readFile(file)
		if err != nil {
			return nil, &Error{File: file, Cause: err.Error()}
		}
		if c, err = parse(file, data); err != nil {
			return nil, err
		}
	}
	for _, arg := range args {
		if err := c.addArgument(arg); err != nil {
			return nil, &Error{Cause: err.Error()}
		}
	}
	if len(c.Libraries) == 0 && file != "" {
		return nil, &Error{File: file, Line: 1, Cause: "there is nothing to serve: name a folder or a git URL, or list libraries in a config file"}
	}
	return c, nil
}

func readFile(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the file is larger than %d MiB", MaxFileSize>>20)
	}
	return data, err
}

func parse(file string, data []byte) (*Config, error) {
	c, err := decode(file, data)
	if at, ok := errors.AsType[*yamldoc.Error](err); ok {
		return nil, &Error{File: file, Line: at.Line, Cause: at.Message}
	}
	if at, ok := errors.AsType[*textfile.EncodingError](err); ok {
		return nil, &Error{File: file, Line: at.Line, Cause: "this line is not UTF-8 text: save the file as UTF-8"}
	}
	if err != nil {
		return nil, &Error{File: file, Cause: err.Error()}
	}
	return c, nil
}

func decode(file string, data []byte) (*Config, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, err
	}
	root, err := yamldoc.Parse(text)
	if err != nil || root == nil {
		return &Config{}, err
	}
	dir, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	v := validator{config: &Config{}, dir: dir, lines: lines{}}
	if err := v.lines.fill(reflect.ValueOf(v.config).Elem(), root, ""); err != nil {
		return nil, err
	}
	return v.config, v.validate()
}
