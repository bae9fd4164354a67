#!/usr/bin/env bash
# Runs all that needs a real GPU: the tests, compute-sanitizer and the benchmark.
# It needs the extras test and cuda13 (or cuda12), PyTorch, and compute-sanitizer on the PATH.
# Every part runs even if one fails, and the time limits add up to 8 minutes.
cd "$(dirname "$0")/../.." || exit
failed=()

part() {
  echo "== ${SECONDS} s: $1"
  timeout "$2" "${@:3}" || failed+=("$1")
}

part tests 240 python -m pytest -q -m gpu -n auto --maxprocesses 8
# Without a GPU, the host device checks each access of every operator more strictly than this can.
part compute-sanitizer 170 compute-sanitizer --tool memcheck --error-exitcode 1 \
  --target-processes all --report-api-errors explicit \
  python -m pytest -q -m gpu -n auto --maxprocesses 8 \
  tests/cuda/test_render.py tests/cuda/test_operators.py
part benchmark 50 python -m benchmarks.gpu
part "host benchmark" 20 python -m benchmarks.gpu --host

echo "== ${SECONDS} s: failed: ${failed[*]:-nothing}"
[ ${#failed[@]} -eq 0 ]
