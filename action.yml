name: kicdump
description: Say on a pull request what it does to Kong Ingress Controller's config and traffic, and fail for what it breaks

inputs:
  path:
    description: The manifests, one file or folder to a line
    default: .
  base:
    description: The commit to compare with. The default is the parent of the one that is checked out
    default: ""
  args:
    description: More flags for kicdump check, separated by white space
    default: ""
  comment:
    description: Whether to keep a comment on the pull request up to date
    default: "true"
  token:
    description: The token of the workflow, or of a GitHub App, that writes the comment
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    # The Action is often pinned to a branch or a moving tag, so its content names the build.
    - id: source
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        hash=$(find go.* cmd dump filters pipeline redact -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
        echo "hash=$hash" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/kicdump" >> "$GITHUB_PATH"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/kicdump
        key: kicdump-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: go build -buildvcs=false -o "$RUNNER_TEMP/kicdump/" ./cmd/kicdump
    # Saved at once, since a check that fails would skip the saving at the job's end.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/kicdump
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        GH_TOKEN: ${{ inputs.token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
      run: bash "$GITHUB_ACTION_PATH/action.sh"
