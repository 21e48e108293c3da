version: "2"
linters:
  enable: [copyloopvar, errorlint, misspell, unconvert, usestdlibvars]
  settings:
    errcheck:
      exclude-functions:
        - (*os.File).Close # of files that were only read, and of pipes
        - fmt.Fprintf
        - fmt.Fprintln
formatters:
  enable: [gofmt]
issues:
  max-same-issues: 0
