name: ctrlvet

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read
  security-events: write

jobs:
  ctrlvet:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: stable
      - uses: OWNER/ctrlvet@COMMIT # your copy of ctrlvet
        with:
          format: sarif
          output-file: ctrlvet.sarif
          # Code scanning judges the findings. Code that was not checked still fails the job.
          fail-on-findings: false
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ctrlvet.sarif
          category: ctrlvet
