version: "2"

linters:
  enable:
    - ctrlvet
  settings:
    custom:
      ctrlvet:
        type: module
        description: Finds bugs in Kubernetes controllers.
        # These would win over .ctrlvet.yaml, which the other drivers read too.
        # settings:
        #   enable: [] # run only these rules; empty means all
        #   disable: [] # do not run these
        #   strict: false # true, or a list of rules
        #   severity: warning # or error, to report and fix errors only

issues:
  # By default golangci-lint hides, and does not fix, all but the first few.
  max-issues-per-linter: 0
  max-same-issues: 0
  uniq-by-line: false
