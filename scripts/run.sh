#!/bin/sh
# What the npm scripts run. Each task first installs and builds whatever it needs.
set -eu
root=$(CDPATH= cd -- "$(dirname "$0")/.." && pwd -P)
. "$root/scripts/tools.sh"
cd "$root"
task=$1
shift

ensure_tmux
if [ "$task" = start ]; then
  cd "${INIT_CWD:-$root}"
  exec "$root/bin/muster" "$@"
fi

install_packages "$root"
bun=$(find_bun)

lint() {
  node_modules/.bin/biome check --error-on-warnings
  node_modules/.bin/tsc
  node_modules/.bin/tsc -p src/web
  "$bun" node_modules/knip/bin/knip-bun.js
}

case $task in
  lint) lint; exit ;;
  release) exec "$bun" scripts/release.ts "$@" ;;
  format) exec node_modules/.bin/biome check --write "$@" ;;
  test | test:full) [ $# -gt 0 ] || lint ;;
esac

bin/muster --version >/dev/null
[ "$task" != soak ] || exec sh soak/run.sh "$bun" "$@"
if [ "$task" = bench ]; then
  # ccmanager is run from its source, so its prebuilt binaries are left out.
  [ -d bench/peers/node_modules/ccmanager ] ||
    (cd bench/peers && npm install --no-package-lock --omit=optional --ignore-scripts --no-audit --no-fund --loglevel=error >&2)
  exec "$bun" bench/run.ts "$@"
fi

install_packages test/agent-clis
case $task in test | test:full) ensure_test_programs ;; esac
case $task in test:full | record) install_packages test/more-agent-clis ;; esac
case $task in
  test) exec "$bun" test/run.ts "$@" ;;
  test:full) exec "$bun" test/run.ts --full "$@" ;;
  demo) exec sh test/support/offline.sh "$bun" test/demo.ts ;;
  screenshots) for script in screenshots web-screenshots; do sh test/support/offline.sh "$bun" "test/$script.ts"; done ;;
  record) exec sh test/support/offline.sh "$bun" test/record-screens.ts "$@" ;;
  *) fail "there is no task called $task." ;;
esac
