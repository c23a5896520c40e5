#!/bin/bash
# Usage: check_mnist.sh PROGRAM
# Compares what the MNIST example prints with the same fit done in float64 by NumPy.
set -euo pipefail
[[ -n ${COVEY_DATA_DIR:-} ]] || exit 77 # Skipped.

pixels=$(mktemp)
trap 'rm -f "$pixels"' EXIT
gzip -dc "$COVEY_DATA_DIR/mnist.npy.gz" >"$pixels"

"$1" "$pixels" "$COVEY_DATA_DIR/mnist-labels.npy" | awk '
  function near(expected, tolerance) { return ($2 - expected) ^ 2 <= tolerance ^ 2 }
  { print }
  $1 == "SSE" { matches += near(112717101677.19, 1e-5 * 112717101677.19) }
  $1 == "NMI" { matches += near(0.50156, 1e-4) }
  $1 == "ARI" { matches += near(0.05940, 1e-4) }
  END { exit matches != 3 }'
