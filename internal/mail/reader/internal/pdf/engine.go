// Package pdf reads the text of PDF files and draws their pages. It runs PDFium as
// WebAssembly, which needs no cgo and sees no file, socket or other document.
package pdf

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// An Engine is PDFium, compiled for this machine. It is for one goroutine.
type Engine struct{ pool pdfium.Pool }

// Start compiles PDFium, which takes some seconds unless the folder already holds the result.
func Start(cacheDir string) (*Engine, error) {
	engine, err := startFrom(cacheDir)
	if err == nil {
		return engine, nil
	}
	// What was kept is damaged, or the folder cannot be written. The next start tries it again.
	_ = os.RemoveAll(cacheDir)
	return start(wazero.NewCompilationCache())
}

func startFrom(cacheDir string) (*Engine, error) {
	if cacheDir == "" { // which the library would take for the working directory
		return nil, os.ErrNotExist
	}
	cache, err := wazero.NewCompilationCacheWithDir(cacheDir)
	if err != nil {
		return nil, err
	}
	return start(cache)
}

func start(cache wazero.CompilationCache) (*Engine, error) {
	features := api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling
	pool, err := webassembly.Init(webassembly.Config{
		Context:       experimental.WithCompilationWorkers(context.Background(), 2),
		MaxTotal:      1,
		FSConfig:      wazero.NewFSConfig(), // with none, the library would mount the root
		RuntimeConfig: wazero.NewRuntimeConfig().WithCoreFeatures(features).WithCompilationCache(cache),
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start PDFium: %w", err)
	}
	return &Engine{pool: pool}, nil
}
