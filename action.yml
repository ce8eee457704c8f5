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
    - id: release
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action-install.sh" download
    # A commit with no release is built once, and its content names the build.
    - id: cache
      if: steps.release.outputs.source
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/kicdump
        key: kicdump-${{ runner.os }}-${{ runner.arch }}-${{ steps.release.outputs.source }}
    - if: steps.release.outputs.source && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action-install.sh" build
    # Saved at once, since a check that fails would skip the saving at the job's end.
    - if: steps.release.outputs.source && steps.cache.outputs.cache-hit != 'true'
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
