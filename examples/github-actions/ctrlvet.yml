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
      - name: Install ctrlvet
        env:
          CTRLVET_REPOSITORY: ${{ vars.CTRLVET_REPOSITORY }} # the git URL of your copy of ctrlvet
        run: |
          git clone --depth 1 "$CTRLVET_REPOSITORY" "$RUNNER_TEMP/ctrlvet"
          go -C "$RUNNER_TEMP/ctrlvet" install ./cmd/ctrlvet
      - name: Run ctrlvet
        # Code scanning judges the findings (exit code 1). Code that was not checked fails the job.
        run: ctrlvet -format=sarif ./... > ctrlvet.sarif || test $? -eq 1
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ctrlvet.sarif
          category: ctrlvet
