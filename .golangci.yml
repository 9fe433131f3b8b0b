version: "2"
run:
  build-tags: [manual]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [copyloopvar, errorlint, gocognit, intrange, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting]
  settings:
    gocognit:
      min-complexity: 30
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mpibench/mpibench]
