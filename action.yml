name: ctrlvet
description: Find bugs in Kubernetes controllers and webhooks.

inputs:
  args:
    description: More flags, then packages, separated by white space. No shell reads them. With no packages, every module is checked.
    default: ""
  working-directory:
    description: The folder to run in.
    default: .
  format:
    description: The output format. The default annotates the pull request.
    default: github
  output-file:
    description: A file for the findings, relative to the workspace. By default they go to the log.
    default: ""
  fail-on-findings:
    description: With false, only a wrong call or code that could not be checked fails the step.
    default: "true"

outputs:
  exit-code:
    description: 0 when clean, 1 with findings, 2 when something could not be checked.
    value: ${{ steps.check.outputs.exit-code }}

# Inputs reach the scripts only as environment variables, so none is ever read as shell text.
runs:
  using: composite
  steps:
    - name: Build ctrlvet
      shell: bash
      env:
        CTRLVET_DIR: ${{ inputs.working-directory }}
      run: |
        if ! command -v go >/dev/null; then
          echo "::error::ctrlvet needs the go command; run actions/setup-go before it"
          exit 2
        fi
        # ctrlvet must be built with a Go as new as the project's, and without the project's build settings.
        version=$(go -C "$CTRLVET_DIR" env GOVERSION)
        GOTOOLCHAIN="${version%%[ -]*}+auto" GOFLAGS=-buildvcs=false GOWORK=off GOOS='' GOARCH='' \
          go -C "$GITHUB_ACTION_PATH" build -o "$RUNNER_TEMP/ctrlvet-action/" ./cmd/ctrlvet

    - name: Run ctrlvet
      id: check
      shell: bash
      env:
        CTRLVET_ARGS: ${{ inputs.args }}
        CTRLVET_DIR: ${{ inputs.working-directory }}
        CTRLVET_FORMAT: ${{ inputs.format }}
        CTRLVET_OUTPUT: ${{ inputs.output-file }}
        CTRLVET_FAIL: ${{ inputs.fail-on-findings }}
      run: |
        if [ "$CTRLVET_FAIL" != true ] && [ "$CTRLVET_FAIL" != false ]; then
          echo "::error::fail-on-findings must be true or false"
          exit 2
        fi
        read -r -d '' -a args <<<"$CTRLVET_ARGS" || true # it reads to the end, which counts as failing
        if [ -n "$CTRLVET_OUTPUT" ]; then
          exec >"$CTRLVET_OUTPUT"
        fi
        code=0
        "$RUNNER_TEMP/ctrlvet-action/ctrlvet" -C "$CTRLVET_DIR" -format="$CTRLVET_FORMAT" "${args[@]}" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        if [ "$code" = 1 ] && [ "$CTRLVET_FAIL" = false ]; then
          exit 0
        fi
        exit "$code"
