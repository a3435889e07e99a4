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
  triton-version:
    description: The server's release, as in 26.02.
    default: ""

runs:
  using: composite
  steps:
    # The runner's own Node is left in place if it will do, since the job's later steps would get the new one too.
    - name: Look for Node 20.19 or later
      id: node
      shell: bash
      run: |
        found=$(node --version 2>/dev/null || true)
        printf '%s\n' v20.19.0 "$found" | sort -C -V || echo "missing=true" >> "$GITHUB_OUTPUT"
    - if: steps.node.outputs.missing
      uses: actions/setup-node@v4
      with:
        node-version: ^20.19.0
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
        RELEASE: ${{ inputs.triton-version }}
      run: '"$GITHUB_ACTION_PATH/gate.sh"'
