#!/bin/bash
# Usage: check_kinect.sh PROGRAM
# Compares what the Kinect example prints with scikit-learn's counts.
set -euo pipefail
[[ -n ${COVEY_DATA_DIR:-} ]] || exit 77 # Skipped.

"$1" "$COVEY_DATA_DIR/kinect.npy" | grep '263 segments and 13383 stray points'
