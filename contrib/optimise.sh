#!/usr/bin/env bash
# Builds Echolot twice: once to see which code runs, and once with that profile. Prints the folder of the binaries.
#
#   contrib/optimise.sh [BINARY]    the default is both
#
# Needs the llvm-profdata of Rust's own LLVM: from `rustup component add llvm-tools`, or named in LLVM_PROFDATA.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
target=$(mkdir -p "$target/pgo" && cd "$target" && pwd)
host=$(rustc -vV | sed -n 's/^host: //p')
built=$target/$host/dist
raw=$target/pgo/raw
profile=$target/pgo/echolot.profdata
profdata=${LLVM_PROFDATA:-$(rustc --print sysroot)/lib/rustlib/$host/bin/llvm-profdata}

# With --target, the flags leave build scripts and macros alone. In this variable, one may hold a space.
build() {
    local flags
    read -ra flags <<<"${RUSTFLAGS:-}"
    flags+=("$1")
    CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") "${CARGO:-cargo}" build --locked --profile dist \
        --target "$host" --manifest-path "$checkout/Cargo.toml" --target-dir "$target" "$2"
}

# Runs its arguments, and makes a profile of that alone.
record() {
    rm -rf "$raw" && "$@" && "$profdata" merge --output "$profile" "$raw"
}

# An empty program shows at once whether the tools fit together.
echo 'fn main() {}' | rustc - "-Cprofile-generate=$raw" -o "$target/pgo/empty"
record "$target/pgo/empty" || {
    echo "Run \`rustup component add llvm-tools\`, or name an llvm-profdata for this in LLVM_PROFDATA:" >&2
    rustc -vV | grep LLVM >&2
    exit 1
}

# `echolotd` gets only what the two have in common. `daemon start` and the service files run `echolot`.
build "-Cprofile-generate=$raw" --bin=echolot
mv "$built/echolot" "$target/pgo/echolot"
record "$checkout/contrib/train.sh" "$target/pgo/echolot"
build "-Cprofile-use=$profile" "--bin=${1:-*}"
echo "$built"
