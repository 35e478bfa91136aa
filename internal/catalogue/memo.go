package catalogue

import "sync"

// A memo carries results from one build to the next, and forgets those that a
// build did not ask for. That makes a rebuild cost only what changed, and keeps
// the content of a folder that can no longer be read.
type memo[K comparable, V any] struct {
	mu         sync.Mutex
	last, this map[K]V
}

// An anyMemo is a [memo] of any types.
type anyMemo interface {
	startBuild()
	endBuild()
}

func (m *memo[K, V]) startBuild() {
	m.last = m.this
	m.this = map[K]V{}
}

func (m *memo[K, V]) endBuild() { m.last = nil }

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	value, ok := m.this[key]
	if !ok {
		value, ok = m.last[key]
	}
	m.mu.Unlock()
	if !ok {
		value = compute()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.this[key] = value
	return value
}

// lastGood returns value if it is good, and otherwise the last one that was, if any.
func (m *memo[K, V]) lastGood(key K, value V, good bool) (V, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !good {
		value, good = m.last[key]
	}
	if good {
		m.this[key] = value
	}
	return value, good
}
