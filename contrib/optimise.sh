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
order=$target/pgo/order.txt
profdata=${LLVM_PROFDATA:-$(rustc --print sysroot)/lib/rustlib/$host/bin/llvm-profdata}

# Takes cargo's choice of binaries, then flags for rustc. With --target, those leave build scripts and macros alone.
# In this variable, one may hold a space.
build() {
    local flags
    read -ra flags <<<"${RUSTFLAGS:-}"
    flags+=("${@:2}")
    CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") "${CARGO:-cargo}" build --locked --profile dist \
        --target "$host" --manifest-path "$checkout/Cargo.toml" --target-dir "$target" "$1"
}

# Runs its arguments, and makes a profile of that alone.
record() {
    rm -rf "$raw" && PROFILES=$raw "$@" && "$profdata" merge --output "$profile" "$raw"
}

# Lists the functions that ran, those of the shortest command first. Side by side, they cost a process few page faults.
list_functions() {
    local file
    for file in "$raw"/*.profraw; do
        "$profdata" show --covered "$file" | sed 's/.*;//' >"$file.txt"
        echo "$(wc -l <"$file.txt") $file.txt"
    done | sort -n | while read -r _ file; do cat "$file"; done | awk '!seen[$0]++'
}

build_empty() {
    echo 'fn main() {}' | rustc - "$@" -o "$target/pgo/empty"
}

# An empty program shows at once whether the tools fit together.
build_empty "-Cprofile-generate=$raw"
record "$target/pgo/empty" || {
    echo "Run \`rustup component add llvm-tools\`, or name an llvm-profdata for this in LLVM_PROFDATA:" >&2
    rustc -vV | grep LLVM >&2
    exit 1
}

# `echolotd` gets only what the two have in common. `daemon start` and the service files run `echolot`.
build --bin=echolot "-Cprofile-generate=$raw"
mv "$built/echolot" "$target/pgo/echolot"
record "$checkout/contrib/train.sh" "$target/pgo/echolot"
list_functions >"$order"

# Only lld takes these. It is Rust's linker for Linux on x86-64.
ordering=(-Clink-arg=-Xlinker "-Clink-arg=--symbol-ordering-file=$order" -Clink-arg=-Wl,--no-warn-symbol-ordering)
build_empty "${ordering[@]}" 2>/dev/null || ordering=()
build "--bin=${1:-*}" "-Cprofile-use=$profile" ${ordering[@]+"${ordering[@]}"}
echo "$built"
