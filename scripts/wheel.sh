#!/bin/sh
# Builds one self-contained wheel into the given folder (dist by default). PYTHON names an
# interpreter that has the packages auditwheel, patchelf and wheel.
set -eu
python=${PYTHON:-python3}
PATH=$("$python" -c 'import sysconfig; print(sysconfig.get_path("scripts"))'):$PATH
source=$(dirname "$0")/..
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m pip wheel --quiet --no-deps --wheel-dir "$scratch" "$source"
"$python" -m auditwheel repair --wheel-dir "$scratch/repaired" "$scratch"/*.whl

# The libraries that it now carries keep their licences. auditwheel put a hash in each one's name.
"$python" -m wheel unpack --dest "$scratch/open" "$scratch"/repaired/*.whl
about=$(echo "$scratch"/open/*/*.dist-info)
for library in "$scratch"/open/*/credo.libs/*; do
    name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\././')
    package=$(dpkg-query --search "*/$name" 2>/dev/null | sed 's/:.*//; q')
    cp "/usr/share/doc/$package/copyright" "$about/licenses/$package" 2>/dev/null ||
        echo "No licence was found for $name; add it before you share the wheel" >&2
done
mkdir -p "${1:-dist}"
"$python" -m wheel pack --dest-dir "${1:-dist}" "$scratch"/open/*
