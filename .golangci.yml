version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, nilerr, unconvert, usestdlibvars, wastedassign]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
