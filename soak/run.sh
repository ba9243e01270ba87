#!/bin/sh
# run.sh BUN [OPTIONS]: the campaign, in namespaces of its own. There it may mount a disk, and has no network.
bun=$1
shift
exec unshare --map-root-user --mount --net "$bun" "$(dirname "$0")/run.ts" "$@"
