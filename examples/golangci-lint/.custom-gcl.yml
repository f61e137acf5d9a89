# "golangci-lint custom" reads this file and builds ./custom-gcl.
version: v2.15.0
plugins:
  - module: github.com/ctrlvet/ctrlvet
    import: github.com/ctrlvet/ctrlvet/plugin
    path: ../ctrlvet # your checkout
