#!/bin/sh
# Builds one self-contained wheel into the given folder (dist by default). PYTHON names an
# interpreter that has the packages auditwheel and patchelf.
set -eu
python=${PYTHON:-python3}
PATH=$("$python" -c 'import sysconfig; print(sysconfig.get_path("scripts"))'):$PATH
source=$(dirname "$0")/..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" "$source"
"$python" -m auditwheel repair --wheel-dir "${1:-dist}" "$scratch"/*.whl
