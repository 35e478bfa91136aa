//go:build !race

package reader

const slowdown = 1
