// Package style_test holds the checks of the repository's source that no linter makes.
package style_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const repository = "../.."

// A reader skims the first clause of an if or a switch as part of its condition, and so misses a step that is hidden there.
func TestNoIfOrSwitchHidesAnUnrelatedStatement(t *testing.T) {
	paths := sourceFiles(t)
	if !slices.Contains(paths, filepath.Join(repository, "cmd", "ambit", "main.go")) {
		t.Fatalf("the source is not in %s", repository)
	}
	files := token.NewFileSet()
	for _, path := range paths {
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Error(err)
			continue
		}
		for _, statement := range hiddenStatements(file) {
			t.Errorf("%s: give this statement a line of its own", files.Position(statement.Pos()))
		}
	}
}

func TestHiddenStatementsAreToldFromOthers(t *testing.T) {
	for source, isHidden := range map[string]bool{
		"if mu.Unlock(); closed {}":                  true,
		"if a.b = 1; a.c {}":                         true,
		"if n++; done {}":                            true,
		"if c <- 1; done {}":                         true,
		"if _ = f(); done {}":                        true,
		"if done {} else if f(); other {}":           true,
		"switch f(); n {}":                           true,
		"switch n = f(); { case done: }":             true,
		"switch f(); v.(type) {}":                    true,
		"if err := f(); err != nil {}":               false,
		"if a.b, err = f(); err != nil {}":           false,
		"if a.b = f(); len(a.b.c) > 0 {}":            false,
		"if n++; n > 3 {}":                           false,
		"switch n = f(); n {}":                       false,
		"switch n = f(); { case done: case n > 0: }": false,
		"switch v = f(); x := v.(type) {}":           false,
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p; func _() { "+source+" }", 0)
		if err != nil {
			t.Fatal(err)
		}
		if found := len(hiddenStatements(file)) > 0; found != isHidden {
			t.Errorf("%s: hidden is %v, want %v", source, found, isHidden)
		}
	}
}

// sourceFiles returns every Go file of the repository, whatever its build constraints.
func sourceFiles(t *testing.T) []string {
	var paths []string
	err := filepath.WalkDir(repository, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == repository {
			return err
		}
		name := entry.Name()
		isForeign := name == "node_modules" || name == "testdata" || strings.HasPrefix(name, ".")
		if entry.IsDir() && isForeign {
			return filepath.SkipDir
		}
		if !entry.IsDir() && strings.HasSuffix(name, ".go") {
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// hiddenStatements returns the init statements that have nothing to do with their conditions.
func hiddenStatements(file *ast.File) []ast.Stmt {
	var hidden []ast.Stmt
	for node := range ast.Preorder(file) {
		init, conditions := clausesOf(node)
		if init != nil && !servesConditions(init, conditions) {
			hidden = append(hidden, init)
		}
	}
	return hidden
}

// clausesOf returns the init statement of an if or a switch, and all that the node branches on.
func clausesOf(node ast.Node) (init ast.Stmt, conditions []ast.Node) {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init, []ast.Node{node.Cond}
	case *ast.TypeSwitchStmt:
		return node.Init, []ast.Node{node.Assign}
	case *ast.SwitchStmt:
		if node.Tag != nil {
			return node.Init, []ast.Node{node.Tag}
		}
		for _, clause := range node.Body.List {
			for _, condition := range clause.(*ast.CaseClause).List {
				conditions = append(conditions, condition)
			}
		}
		return node.Init, conditions
	}
	return nil, nil
}

// servesConditions reports whether a statement declares something, or assigns to something that a condition reads.
func servesConditions(init ast.Stmt, conditions []ast.Node) bool {
	switch init := init.(type) {
	case *ast.IncDecStmt:
		return mentions(conditions, init.X)
	case *ast.AssignStmt:
		if init.Tok == token.DEFINE {
			return true
		}
		return slices.ContainsFunc(init.Lhs, func(target ast.Expr) bool { return mentions(conditions, target) })
	}
	return false
}

func mentions(conditions []ast.Node, target ast.Expr) bool {
	wanted := types.ExprString(target)
	for _, condition := range conditions {
		for node := range ast.Preorder(condition) {
			if part, isExpression := node.(ast.Expr); isExpression && types.ExprString(part) == wanted {
				return true
			}
		}
	}
	return false
}
