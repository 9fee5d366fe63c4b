name: stackfleet plan
description: Installs a release of stackfleet, plans, and keeps one comment on the pull request up to date.
inputs:
  version:
    description: The release to install, such as 0.1.0.
    required: true
  plan:
    description: With false, it only puts stackfleet on the PATH.
    default: "true"
  working-directory:
    description: The manifest's folder. Each folder has its own comment.
    default: .
  arguments:
    description: More arguments for `stackfleet plan`, quoted as in a shell. Each set of them has its own comment.
    default: ""
  token:
    description: Writes the comment. It needs `pull-requests:write`.
    default: ${{ github.token }}
  download-url:
    description: The folder that holds the release's files. By default, this repository's release.
    default: ""
outputs:
  changes:
    description: Whether the plan has changes, as true or false.
    value: ${{ steps.plan.outputs.changes }}
runs:
  using: composite
  steps:
    # Inputs go through the environment, so that none is ever read as shell code.
    - run: python3 "$GITHUB_ACTION_PATH/scripts/github_action.py" install
      shell: bash
      env:
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
        ACTION_REPOSITORY: ${{ github.action_repository || github.repository }}
    - id: plan
      if: inputs.plan == 'true'
      run: python3 "$GITHUB_ACTION_PATH/scripts/github_action.py" plan
      shell: bash
      env:
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_TOKEN: ${{ inputs.token }}
