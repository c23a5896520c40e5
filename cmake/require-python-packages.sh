#!/bin/sh
# Usage: require-python-packages.sh FOLDER REQUIREMENTS
# Makes FOLDER a virtual environment with the requirements, unless it already is one.
set -eu
cmp -s "$2" "$1/requirements.txt" && exit 0

echo "Installing the Python packages of $2 into $1"
python3 -m venv "$1"
"$1/bin/pip" install --quiet --requirement "$2"
cp "$2" "$1/requirements.txt"
