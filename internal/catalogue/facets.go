package catalogue

import "slices"

// Facets are the names that a scope can narrow a view by, sorted.
type Facets struct{ Libraries, Categories, Tags []string }

// Facets returns those of the plugins within the view.
func (v *View) Facets() (f Facets) {
	for _, s := range v.shelves {
		f.Libraries = append(f.Libraries, s.name)
		for _, m := range s.admitted {
			f.Tags = append(f.Tags, m.plugin.labels.Tags()...)
			f.Categories = append(f.Categories, m.labels.Categories()...)
		}
	}
	slices.Sort(f.Categories)
	slices.Sort(f.Tags)
	return Facets{Libraries: f.Libraries, Categories: slices.Compact(f.Categories), Tags: slices.Compact(f.Tags)}
}
