package gate

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// schemaOf returns the schema of T, in the form that every model's provider takes.
func schemaOf[T any]() *jsonschema.Schema {
	s, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // T is fixed at compile time
	}
	walk(s, simplify)
	return s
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
