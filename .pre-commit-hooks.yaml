# One process takes all the files, so that their dependencies are loaded once.
- id: ctrlvet
  name: ctrlvet
  description: Find bugs in Kubernetes controllers and webhooks.
  entry: ctrlvet -hook
  language: golang
  types_or: [go, yaml]
  exclude: (^|/)(vendor|testdata)/
  require_serial: true

- id: ctrlvet-fix
  name: ctrlvet -fix
  description: Fix bugs in Kubernetes controllers and webhooks.
  entry: ctrlvet -hook -fix
  language: golang
  types_or: [go, yaml]
  exclude: (^|/)(vendor|testdata)/
  require_serial: true
