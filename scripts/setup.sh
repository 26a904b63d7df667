#!/bin/sh
# Installs what is missing for each named purpose: build, test, bench or wheel.
set -eu
cd "$(dirname "$0")/.."
venv=${VENV:-.venv}

debian_packages() {
    case $1 in
    build) echo build-essential cmake pkg-config libopenblas-serial-dev libboost-dev \
        libjansson-dev libisal-dev libzstd-dev liblzma-dev libbz2-dev zlib1g-dev ;;
    wheel) echo python3-dev python3-venv ;;
    test) echo libcmocka-dev clang clang-format clang-tidy libclang-rt-dev git ccache zstd xz-utils \
        bzip2 zsh man-db r-base-core r-cran-mass default-jre-headless procps fonts-dejavu-core \
        fonts-noto-cjk "$(browser)" ;;
    bench) echo time zstd r-base-core r-cran-data.table r-cran-bms default-jre-headless procps ;;
    esac
}

# Ubuntu has Chromium only as a snap; the tests of pages are skipped there unless it is installed.
browser() {
    if [ -r /etc/os-release ] && ! grep -qi '^ID=ubuntu' /etc/os-release; then echo chromium; fi
}

install_with_apt() {
    missing=
    for package in "$@"; do
        dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    as_root=
    [ "$(id -u)" = 0 ] || as_root=sudo
    echo "Installing with ${as_root:+sudo }apt-get:$missing"
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
}

has_header() {
    echo "#include <$1>" | c++ -E -x c++ - >/dev/null 2>&1
}

name_what_is_missing() {
    missing=
    programs="cc c++ cmake pkg-config"
    libraries="jansson libisal libzstd liblzma zlib"
    case " $* " in *" test "*)
        programs="$programs python3 clang clang-format clang-tidy Rscript java"
        libraries="$libraries cmocka"
        ;;
    esac
    for program in $programs; do
        command -v "$program" >/dev/null || missing="$missing $program"
    done
    for library in $libraries; do
        pkg-config --exists "$library" 2>/dev/null || missing="$missing $library"
    done
    has_header boost/math/special_functions/beta.hpp || missing="$missing boost"
    has_header bzlib.h || missing="$missing bzip2"
    pkg-config --exists openblas 2>/dev/null || pkg-config --exists lapack 2>/dev/null ||
        missing="$missing openblas"
    [ -n "$missing" ] || return 0
    echo "Please install these, with their development files:$missing" >&2
    exit 1
}

install_python_tools() {
    stamp=$venv/$1.installed
    requirements=scripts/requirements-$1.txt
    if cmp -s "$requirements" "$stamp"; then return 0; fi
    if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
        echo "Please install Python 3.11 or later as python3" >&2
        exit 1
    fi
    echo "Installing into $venv: $(grep -v '^#' "$requirements" | tr '\n' ' ')"
    [ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --requirement "$requirements"
    cp "$requirements" "$stamp"
}

if command -v apt-get >/dev/null; then
    # shellcheck disable=SC2046
    install_with_apt $(for purpose in "$@"; do debian_packages "$purpose"; done)
else
    name_what_is_missing "$@"
fi
for purpose in "$@"; do
    [ "$purpose" = build ] || install_python_tools "$purpose"
done
