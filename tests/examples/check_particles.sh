#!/bin/bash
# Usage: check_particles.sh PROGRAM
# Merging must conserve weight and momentum, and lose a little energy.
set -euo pipefail
"$1" | awk '
  { print }
  /^Merged 1000000 particles into 700000$/ { matches++ }
  $2 == "error" { matches += $3 ~ /^[0-9]/ && $3 + 0 <= 1e-12 }
  $2 == "lost" { matches += $3 > 0 && $3 < 2 }
  END { exit matches != 4 }'
