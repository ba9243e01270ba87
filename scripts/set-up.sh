#!/bin/sh
# Installs what Muster needs, and builds it: set-up.sh [EXECUTABLE]
set -eu
root=$(CDPATH= cd -- "$(dirname "$0")/.." && pwd -P)
. "$root/scripts/tools.sh"

executable=${1:-$root/dist/muster}
mkdir -p "$(dirname "$executable")"
executable=$(CDPATH= cd -- "$(dirname "$executable")" && pwd -P)/muster

# Two first runs at once would install over each other. The link names its holder, so a dead one's is taken over.
lock=$executable.lock
until ln -s "$$" "$lock" 2>/dev/null; do
  [ -L "$lock" ] || [ -w "$(dirname "$lock")" ] || fail "cannot write to $(dirname "$lock"). Check who owns it."
  if kill -0 "$(readlink "$lock")" 2>/dev/null; then sleep 1; else rm -f "$lock"; fi
done
trap 'rm -f "$lock"' EXIT

ensure_tmux
install_packages "$root"
bun=$(find_bun)
echo "Building Muster ..." >&2
# Bun reads settings from its working folder, so it runs in Muster's own.
cd "$root"
"$bun" scripts/build.ts "$executable" </dev/null || fail "the build failed, as shown above."
