version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions: # they write to a terminal or to a buffer whose Flush is checked
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      checks:
        - all
        - -QF1001 # !(a && b) often says "unless both" better than its expansion

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
