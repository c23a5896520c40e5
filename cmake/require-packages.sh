#!/bin/sh
# Usage: require-packages.sh PACKAGE...
# Installs those of the Debian packages that are missing. Other systems are left alone: there
# CMake names whatever it cannot find.
set -eu
command -v apt-get >/dev/null || exit 0

missing=
for package; do
  dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
    grep -qx installed || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing missing Debian packages:$missing"
as_root=
[ "$(id -u)" -eq 0 ] || as_root=sudo
$as_root apt-get update -qq
# shellcheck disable=SC2086 # The list is split into words on purpose.
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
