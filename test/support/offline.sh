#!/bin/sh
# Runs a command in a network namespace that has only loopback, where the system allows one.
if [ "$(uname)" = Linux ]; then
  namespace="unshare --net"
  [ "$(id -u)" = 0 ] || namespace="unshare --net --map-current-user --keep-caps"
  raise_loopback='PATH=$PATH:/usr/sbin:/sbin ip link set lo up'
  if $namespace sh -c "$raise_loopback && setpriv --version" >/dev/null 2>&1; then
    exec $namespace sh -c "$raise_loopback"' && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' sh "$@"
  fi
  echo "No network namespace is available. The agent CLIs are still pointed only at the scripted model." >&2
fi
exec "$@"
