name: tritonsim gate
description: Checks that Triton would load a model repository, and that it is predicted to meet its SLO. Needs no GPU.

inputs:
  repository:
    description: The model repository's folder.
    required: true
  scenarios:
    description: Scenario files, one on each line, each with a profile, a load and an SLO. Without any, only check runs.
    default: ""
  baseline:
    description: The same repository before the change. With it, a miss is shown at the lines that changed.
    default: ""
  max-regression:
    description: With a baseline, also fail if throughput, p50 or p99 is this much worse, as in 10%.
    default: ""

runs:
  using: composite
  steps:
    - name: Build tritonsim
      shell: bash
      run: cd "$GITHUB_ACTION_PATH/../../.." && npx --yes pnpm@10.34.9 install --frozen-lockfile
    - name: Check and gate
      shell: bash
      env:
        REPOSITORY: ${{ inputs.repository }}
        SCENARIOS: ${{ inputs.scenarios }}
        BASELINE: ${{ inputs.baseline }}
        MAX_REGRESSION: ${{ inputs.max-regression }}
      run: '"$GITHUB_ACTION_PATH/gate.sh"'
