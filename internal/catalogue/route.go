package catalogue

import (
	"os"
	"path/filepath"
	"strings"
)

// maxRouteLinks ends a loop of symlinks.
const maxRouteLinks = 40

// A route is how a path is reached. Editors, deployments and Kubernetes change
// what a path leads to by replacing something on the way, which a watch on its
// end does not see. No path in a route has a symlink above its last segment,
// since a watch reports a folder by one name only.
type route struct {
	steps []string // each file, folder and symlink on the way, up to the first that is missing
	dirs  []string // the folders that hold its symlinks and its last step
	end   string   // what it leads to, or "" if nothing
}

func trace(path string) (r route) {
	path, err := filepath.Abs(path)
	if err != nil {
		return r
	}
	at, rest := splitRoot(path)
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, string(filepath.Separator))
		next := filepath.Join(at, name)
		r.steps = append(r.steps, next)
		if _, err := os.Lstat(next); err != nil || len(r.dirs) > maxRouteLinks {
			r.dirs = append(r.dirs, at)
			return r
		}
		target, err := os.Readlink(next)
		if err != nil {
			at = next
			continue
		}
		r.dirs = append(r.dirs, at)
		if filepath.IsAbs(target) {
			at, target = splitRoot(target)
		}
		rest = target + string(filepath.Separator) + rest
	}
	r.dirs = append(r.dirs, filepath.Dir(at))
	r.end = at
	return r
}

func splitRoot(absolute string) (root, rest string) {
	volume := filepath.VolumeName(absolute)
	return volume + string(filepath.Separator), absolute[len(volume):]
}
