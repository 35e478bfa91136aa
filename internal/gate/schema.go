package gate

import (
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaOf returns the schema of T, in the form that every model's provider takes.
func SchemaOf[T any]() *jsonschema.Schema {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // T is fixed at compile time
	}
	walk(s, simplify)
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return slices.Contains(optionalIn(reflect.TypeFor[T]()), name) })
	return s
}

// optionalIn returns the properties that a struct has through an embedded pointer, and so lacks when that is nil.
func optionalIn(t reflect.Type) (names []string) {
	for field := range t.Fields() {
		if field.Anonymous && field.Type.Kind() == reflect.Pointer {
			embedded, _ := jsonschema.ForType(field.Type.Elem(), nil) // as a part of t, it has been read once
			names = append(names, embedded.PropertyOrder...)
		}
	}
	return names
}

// walk calls visit for a schema and for each schema within it.
func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.Items, visit)
	walk(s.AdditionalProperties, visit)
	for _, property := range s.Properties {
		walk(property, visit)
	}
}

func simplify(s *jsonschema.Schema) {
	// Gemini rejects the nullable types that slices and pointers are inferred to have.
	if i := slices.IndexFunc(s.Types, func(t string) bool { return t != "null" }); i >= 0 {
		s.Type = s.Types[i]
		s.Types = nil
	}

	isStruct := s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil
	if !isStruct {
		return
	}
	s.AdditionalProperties = nil // clients add arguments of their own, and results may gain fields
	if s.Properties == nil {
		s.Properties = map[string]*jsonschema.Schema{} // OpenAI's API rejects an object that has no "properties"
	}
}

// describeType returns the type of a schema as the end of "it must be …".
func describeType(s *jsonschema.Schema) string {
	if s.AdditionalProperties != nil {
		return "an object whose values are of type " + s.AdditionalProperties.Type
	}
	if s.Items != nil {
		return "an array whose items are of type " + s.Items.Type
	}
	return "of type " + s.Type
}
