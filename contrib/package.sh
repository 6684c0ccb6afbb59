#!/usr/bin/env bash
# Builds a release archive and an MCP bundle for this machine's system, and prints their paths.
#
#   contrib/package.sh [FOLDER]    the default is target/package-out
#
# Needs tar, zip and what optimise.sh needs. PROFILE=release packs a plain build, and PROFILE=dev a debug build.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
target=${CARGO_TARGET_DIR:-$checkout/target}
target=$(mkdir -p "$target" && cd "$target" && pwd)
mkdir -p "${1:-$target/package-out}"
out=$(cd "${1:-$target/package-out}" && pwd)
command -v zip >/dev/null || { echo "package.sh needs zip, for the bundle." >&2; exit 1; }

if [ -n "${PROFILE:-}" ]; then
    cargo build --locked --bins --profile "$PROFILE" --manifest-path "$checkout/Cargo.toml" --target-dir "$target"
    built=$target/${PROFILE/#dev/debug}
else
    built=$("$checkout/contrib/optimise.sh")
fi
version=$("$built/echolot" --version | cut -d ' ' -f 2)
name=echolot-$version-$(rustc -vV | sed -n 's/^host: //p')
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

# Laid out as a prefix, so that it can be unpacked into /usr/local or ~/.local.
root=$stage/$name
mkdir -p "$root"/{bin,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,echolot,doc/echolot}}
cp "$built/echolot" "$built/echolotd" "$root/bin"
"$built/echolot" completions bash >"$root/share/bash-completion/completions/echolot"
"$built/echolot" completions zsh >"$root/share/zsh/site-functions/_echolot"
"$built/echolot" completions fish >"$root/share/fish/vendor_completions.d/echolot.fish"
"$built/echolot" man "$root/share/man/man1"
echo '.so man1/echolot-daemon-run.1' >"$root/share/man/man1/echolotd.1"
cp "$checkout/contrib/echolotd.service" "$checkout/contrib/dev.echolot.daemon.plist" "$root/share/echolot"
cp -R "$checkout/README.md" "$checkout/CHANGELOG.md" "$checkout/LICENSE" "$checkout/docs" "$root/share/doc/echolot"
tar -czf "$out/$name.tar.gz" -C "$stage" "$name"

mkdir -p "$stage/bundle/server"
cp "$built/echolot" "$stage/bundle/server"
cp "$checkout/LICENSE" "$stage/bundle"
# With this machine's ECHOLOT_HOME set, the manifest would carry it to everyone.
(cd "$stage" && env -u ECHOLOT_HOME HOME="$stage" "$built/echolot" mcp setup mcpb) >"$stage/bundle/manifest.json"
rm -f "$out/$name.mcpb"
# With no entries for folders, which the mcpb tool cannot unpack.
(cd "$stage/bundle" && zip -qrXD "$out/$name.mcpb" .)

printf '%s\n' "$out/$name.tar.gz" "$out/$name.mcpb"
