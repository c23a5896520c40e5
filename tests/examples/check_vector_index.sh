#!/bin/bash
# Usage: check_vector_index.sh PROGRAM
# Eight codebooks of 256 must describe SIFT vectors better than one of 100 does.
set -euo pipefail
[[ -n ${COVEY_DATA_DIR:-} ]] || exit 77 # Skipped.

"$1" "$COVEY_DATA_DIR/sift-10k.npy" | awk '
  { print }
  /^100 lists of [1-9]/ { coarse = $NF }
  /^8 bytes a vector/ { fine = $NF }
  END { exit !(fine > 0 && fine < coarse / 2) }'
