# A file of version 1, with every key. Every release must read it alike: never edit it.
version: 1
enable: [listupdate, patchlock, patchbase, lostwrite, mutatefn]
disable: [mutatefn]
strict: &picky [listupdate]
severity: warning
unused-ignores: true
rules:
  patchlock: error
  lostwrite: off
exclude:
  - ^third_party/
  - '\.pb\.go$'
tags: [e2e, integration]
overrides:
  - paths: [^legacy/, ^hack/]
    severity: error
    strict: false
    unused-ignores: false
    disable: [patchbase]
    rules:
      patchlock: warning
  - paths: [^legacy/kept/]
    enable: [listupdate]
    strict: *picky
    rules: {lostwrite: on}
