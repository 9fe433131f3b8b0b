package main

import (
	"go/ast"
	"go/build"
	"go/format"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestGoldenAPI records the exported names of the public packages, so that each change to them shows in a diff.
func TestGoldenAPI(t *testing.T) {
	for name := range strings.FieldsSeq("fabric probes reports results scenarios") {
		t.Run(name, func(t *testing.T) {
			checkGolden(t, filepath.Join("testdata/golden", name+".api"), exportedAPI(t, filepath.Join("../..", name)))
		})
	}
}

// exportedAPI lists the exported declarations of a package's Linux build, sorted, without comments or bodies.
func exportedAPI(t *testing.T, folder string) string {
	t.Helper()
	linux := build.Default
	linux.GOOS = "linux"
	pkg, err := linux.ImportDir(folder, 0)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, name := range pkg.GoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(folder, name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		ast.FileExports(file)
		for _, decl := range file.Decls {
			all = append(all, declarations(t, decl)...)
		}
	}
	slices.Sort(all)
	return strings.Join(all, "\n") + "\n"
}

// declarations gives each name in a group a declaration of its own.
func declarations(t *testing.T, decl ast.Decl) []string {
	t.Helper()
	source := func(decl ast.Decl) string {
		var text strings.Builder
		if err := format.Node(&text, token.NewFileSet(), decl); err != nil {
			t.Fatal(err)
		}
		// Without alignment, a new field changes only its own line.
		return regexp.MustCompile(` +`).ReplaceAllString(text.String(), " ")
	}
	var all []string
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		decl.Body = nil
		text := source(decl)
		onUnexportedType := regexp.MustCompile(`^func \((\w+ )?\*?[a-z]\w*[)\[]`).MatchString(text)
		if !onUnexportedType {
			all = append(all, text)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			all = append(all, source(&ast.GenDecl{Tok: decl.Tok, Specs: []ast.Spec{spec}}))
		}
	}
	return all
}
