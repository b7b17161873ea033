#!/usr/bin/env bash
# Builds the engine's tests and the program under ThreadSanitizer, and runs a simulation of each kind on several threads.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../.."
source tools/scripts/dependencies.sh

install_build_packages
configure_sanitized threads
cmake --build --preset threads --parallel "${WARPLINE_BUILD_JOBS:-$(nproc)}" --target sim_test warpline
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TSAN_OPTIONS=halt_on_error=1

build/threads/tests/sim/sim_test --gtest_brief=1

simulate() {
  echo "run $*"
  build/threads/warpline run "$@" --threads 3 >/dev/null
}

cat >"$scratch/collective.yaml" <<END
machine: dgx-h100
baseline: false
tenants:
  - name: pair
    gpus: 2
    steps:
      work: {trace: "$PWD/traces/samples/small-kernels.wlt", kernels: 0-2}
      sum: {all_reduce: 256 KiB, stream: nccl}
END

simulate h100 small-kernels
simulate h100 small-kernels --timeline "$scratch/timeline.json" --report "$scratch/report.html"
simulate small-kernels --set tenants.0.repeat=6 --set baseline=false --sample
simulate batch-and-serve --set tenants.serve.repeat=1 --set baseline=false --set tenants.batch.trace=traces/samples/small-kernels.wlt
simulate mcm-4 small-kernels
simulate "$scratch/collective.yaml" --timeline "$scratch/timeline.json"
echo "Threads: passed in $SECONDS s"
