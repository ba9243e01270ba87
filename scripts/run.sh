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
  "$bun" node_modules/knip/bin/knip-bun.js
}

# On Linux the agent CLIs run in a network namespace that has only loopback.
offline() {
  if [ "$(uname)" = Linux ]; then
    namespace="unshare --net"
    [ "$(id -u)" = 0 ] || namespace="unshare --net --map-current-user --keep-caps"
    raise_loopback='ip link set lo up'
    if $namespace sh -c "PATH=\$PATH:/usr/sbin:/sbin $raise_loopback" 2>/dev/null; then
      exec $namespace sh -c "PATH=\$PATH:/usr/sbin:/sbin $raise_loopback && exec setpriv --inh-caps=-all --ambient-caps=-all \"\$@\"" sh "$@"
    fi
    echo "No network namespace is available. The agent CLIs still talk only to the scripted model." >&2
  fi
  exec "$@"
}

case $task in
  lint) lint; exit ;;
  format) exec node_modules/.bin/biome check --write "$@" ;;
  test | test:full) [ $# -gt 0 ] || lint ;;
esac

bin/muster --version >/dev/null
case $task in
  bench)
    install_packages bench/peers
    exec "$bun" bench/run.ts "$@"
    ;;
  test:full) "$bun" test/support/install-tmux.ts ;;
esac

install_packages test/agent-clis
case $task in
  test) offline "$bun" test/support/run-tests.ts "$@" ;;
  test:full) offline "$bun" test/support/run-tests.ts --full "$@" ;;
  demo) offline "$bun" test/demo.ts "$@" ;;
  record) offline "$bun" test/record-screens.ts "$@" ;;
  *) fail "there is no task called $task." ;;
esac
