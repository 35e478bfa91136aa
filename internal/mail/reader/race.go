//go:build race

package reader

// slowdown stretches every time budget, since the race detector makes the parsers many times slower.
const slowdown = 5
