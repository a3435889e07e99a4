#!/usr/bin/env bash
# The action's work. Its inputs come through the environment, so that they are never read as shell code.
set -uo pipefail
tritonsim() { node "$(dirname "$0")/../../../bin/tritonsim.js" "$@" </dev/null; }

# Triton loads a model whose BLS calls name a wrong tensor, and then fails its requests.
tritonsim check --format github --fail-on bls-tensor ${RELEASE:+--triton-version "$RELEASE"} -- "$REPOSITORY" || exit

result=0
while IFS= read -r scenario; do
  [[ -n $scenario ]] || continue
  tritonsim compare --format github --scenario "$scenario" ${MAX_REGRESSION:+--max-regression "$MAX_REGRESSION"} \
    ${RELEASE:+--triton-version "$RELEASE"} -- ${BASELINE:+"$BASELINE"} "$REPOSITORY"
  status=$?
  # 3 means that only the baseline cannot be simulated, and a change that repairs it must be able to pass.
  ((status == 0 || status == 3)) || result=$status
done <<<"${SCENARIOS:-}"
exit "$result"
