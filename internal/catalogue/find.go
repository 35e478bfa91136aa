package catalogue

import (
	"ambit/internal/catalogue/frontmatter"
	"ambit/internal/catalogue/plugin"
	"ambit/internal/catalogue/search"
	"ambit/internal/catalogue/uri"
)

// A Match is a skill that a search found.
type Match struct {
	URI         string `json:"uri"`
	Name        string `json:"name"`
	Description string `json:"description"`
}

// A finder searches the skills of one view.
type finder struct {
	skills []placedSkill
	corpus *search.Corpus
}

// newFinder takes a plugin that several libraries hold only once, from its
// own library if that is in the view, so that copies do not crowd out other results.
func newFinder(s *snapshot, all []placedSkill) (*finder, error) {
	index, err := s.searchIndex()
	if err != nil {
		return nil, err
	}
	chosen := map[*declaredPlugin]*member{}
	for _, p := range all {
		if m := p.member; chosen[m.plugin] == nil || m.plugin.library == m.library.name {
			chosen[m.plugin] = m
		}
	}
	f := &finder{}
	var docs []int
	for _, p := range all {
		if chosen[p.member.plugin] == p.member {
			f.skills = append(f.skills, p)
			docs = append(docs, p.member.original.firstDoc+p.index)
		}
	}
	f.corpus = index.Corpus(docs)
	return f, nil
}

// Search returns up to limit skills for a task, best first. The limit must be positive.
func (v *View) Search(task string, limit int) ([]Match, error) {
	f, err := v.finder()
	if err != nil {
		return nil, err
	}
	matches := []Match{}
	for _, i := range f.corpus.Search(task, limit) {
		p := f.skills[i]
		matches = append(matches, Match{URI: uri.Format(p.member.library.name, p.skill().File.Address), Name: p.skill().Name, Description: p.skill().Description})
	}
	return matches, nil
}

// maxSearched is how many bytes of one skill's Markdown are searched.
const maxSearched = 512 << 10

func indexSkills(libraries []*library) (*search.Index, error) {
	var b search.Builder
	for _, l := range libraries {
		for _, m := range l.originals {
			for _, skill := range m.Skills {
				d, err := m.document(skill)
				if err != nil {
					return nil, err
				}
				b.Add(d)
			}
		}
	}
	return b.Index(), nil
}

func (m *member) document(skill *plugin.Skill) (search.Document, error) {
	text, err := skill.File.Blob.Read()
	if err != nil {
		return search.Document{}, err
	}
	text = text[:min(len(text), maxSearched)]
	d := search.Document{Name: skill.Name, Description: skill.Description, Headings: frontmatter.Headings(text), Body: text}
	room := maxSearched - len(text)
	for _, f := range m.WithPrefix(skill.Address + "/") {
		if f.Skill != skill || f == skill.File || f.MIMEType != markdown || f.Blob.Size() > room {
			continue
		}
		if text, err = f.Blob.Read(); err != nil {
			return d, err
		}
		d.References = append(d.References, text)
		room -= len(text)
	}
	return d, nil
}
