#!/bin/sh
# Runs each fuzz target of a build, with the libFuzzer options that follow. What a target finds is
# kept beside it, and is where its next run starts.
set -eu
cd "$(dirname "$0")/.."
build=$1
shift
for source in tests/fuzz/fuzz_*.c; do
    target=$(basename "$source" .c)
    corpus=$build/corpus/$target
    mkdir -p "$corpus"
    case $target in
    fuzz_model) cp tests/models/*/*.credo "$corpus" ;;
    fuzz_csv)
        cp examples/new_penguins.csv "$corpus"
        for packer in gzip zstd xz bzip2; do # The last byte chooses the options.
            { $packer <examples/new_penguins.csv && echo; } >"$corpus/$packer"
        done
        ;;
    fuzz_formula)
        printf 'log(y) ~ (x + g + b)^2 + poly(x, 2):g + ns(z, 3) + offset(z)' >"$corpus/terms"
        printf 'y ~ 0 + . - x + bs(x, 4) * factor(b) + fourier(z, 7, 2) + I(x^2/3)' >"$corpus/more"
        ;;
    esac
    find tests/fuzz/found -name "$target-*" -exec cp {} "$corpus" \; # Inputs that once failed.
    if ! "$build/tests/$target" -artifact_prefix="$build/" -timeout=20 "$@" "$corpus" \
        >"$build/$target.log" 2>&1; then
        tail -n 60 "$build/$target.log"
        exit 1
    fi
    echo "$target: $(tail -n 1 "$build/$target.log")"
done
