#!/bin/sh
# Installs Muster, or updates it: install.sh [--from SOURCE] [--dry-run] [--unattended] [VERSION]
# SOURCE is the address of its releases, or a git URL. With git, VERSION is a branch or a tag.
# `muster update` runs this too, with --resolve or --fetch, which only print a version's name or put it in place.
set -eu

# A release's copy of this script has its own address here.
source=
case ${XDG_DATA_HOME:-} in /*) root=$XDG_DATA_HOME/muster ;; *) root=$HOME/.local/share/muster ;; esac
link=$HOME/.local/bin/muster
mode=install wanted='' dry_run='' unattended='' given=''

say() { printf '%s\n' "$*" >&2; }
fail() { say "muster: $*"; exit 1; }
misuse() { say "muster: $* Usage: install.sh [--from SOURCE] [--dry-run] [--unattended] [VERSION]"; exit 2; }
need() { command -v "$1" >/dev/null || fail "$1 is not installed. Install it, then run this again."; }

read_arguments() {
  while [ $# -gt 0 ]; do
    case $1 in
      --from | --root) [ $# -gt 1 ] || misuse "$1 needs a value."
        if [ "$1" = --root ]; then root=$2; else given=$2; fi
        shift ;;
      --dry-run) dry_run=1 ;;
      --unattended) unattended=1 ;;
      --resolve | --fetch) mode=${1#--} ;;
      -*) misuse "There is no option $1." ;;
      *) wanted=$1 ;;
    esac
    shift
  done
  case $wanted in *[!A-Za-z0-9._/+-]* | *..*) misuse "That is not a version." ;; esac
  [ ! -f "$root/source" ] || source=$(cat "$root/source")
  source=${given:-$source}
  [ -n "$source" ] || misuse "Say where Muster comes from, with --from."
  [ ! -d "$source" ] || source=$(CDPATH='' cd -- "$source" && pwd)
  case $source in
    -*) misuse "That is not an address." ;;
    git+* | git@* | ssh://* | *.git | *.git/ | /*) kind=git ;;
    https://* | file://* | http://127.0.0.1:*) kind=release ;;
    *) misuse "$source is neither an https address of releases nor a git URL." ;;
  esac
  case $source in http://*@* | http://*.git* | git+http://* | git+git://*) misuse "Give an https or ssh address, which nobody on the way can alter." ;; esac
}

download() {
  curl -fsSL --proto-redir =https --connect-timeout 20 --speed-time 60 --speed-limit 100 --retry 2 -o "$2" -- "$1" ||
    fail "could not fetch $1. Check the version and your network."
}

# Sets $name, and for a release $file and $checksum.
resolve_release() {
  need curl
  case $(uname -s) in Linux) system=linux ;; Darwin) system=darwin ;; *) fail "Muster runs on Linux and macOS only." ;; esac
  case $(uname -m) in x86_64) cpu=x64 ;; arm64 | aarch64) cpu=arm64 ;; *) fail "Muster is built for x64 and arm64 only." ;; esac
  if [ -n "$wanted" ]; then folder=download/v${wanted#v}; else folder=latest/download; fi
  sums=$(download "${source%/}/$folder/SHA256SUMS" -)
  line=$(printf '%s\n' "$sums" | tr -d '\r' | grep -E "^[0-9a-f]{64}  muster-[0-9][0-9A-Za-z.+-]*-$system-$cpu\\.gz\$" | head -n 1)
  [ -n "$line" ] || fail "that release has nothing for $system-$cpu. Install from its git URL instead."
  checksum=${line%% *} file=${line##* }
  name=${file#muster-}
  name=${name%"-$system-$cpu.gz"}
}

resolve_git() {
  need git
  ref=${wanted:-HEAD}
  # git also lists the refs that merely end in that name, such as a clone's origin/HEAD.
  commit=$(git ls-remote -- "${source#git+}" "$ref" "$ref^{}" | while read -r id listed; do
    case ${listed%"^{}"} in ("$ref" | "refs/$ref" | "refs/heads/$ref" | "refs/tags/$ref" | "refs/remotes/$ref") echo "$id" ;; esac
  done | tail -n 1)
  [ -n "$commit" ] || fail "$source has no ${wanted:-commits}, or cannot be reached. Check the address."
  name=git-$(echo "$commit" | cut -c 1-12)
}

fetch_release() {
  download "${source%/}/download/v$name/$file" "$work/packed"
  if command -v sha256sum >/dev/null; then found=$(sha256sum <"$work/packed"); else found=$(shasum -a 256 <"$work/packed"); fi
  [ "${found%% *}" = "$checksum" ] || fail "$file does not have its published checksum, so nothing was changed. Try again later."
  gzip -dc <"$work/packed" >"$work/version/muster"
  chmod 755 "$work/version/muster"
}

fetch_git() {
  need npm
  git init -q "$work/source"
  git -C "$work/source" fetch -q --depth 1 -- "${source#git+}" "$commit" || fail "git could not fetch $source."
  git -C "$work/source" checkout -q FETCH_HEAD
  sh "$work/source/scripts/set-up.sh" "$work/version/muster" >&2
}

# A version's program appears whole or not at all.
fetch() {
  [ ! -x "$root/versions/$name/muster" ] || return 0
  mkdir -p "$root/versions"
  work=$(mktemp -d "$root/versions/.fetching.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM
  mkdir "$work/version"
  "fetch_$kind"
  "$work/version/muster" --version >/dev/null || fail "$name does not run on this machine, so nothing was changed."
  sync "$work/version/muster" 2>/dev/null || sync
  # A fetch can outlive an update that was killed, and by now the next may be using its own.
  mkdir -p "$root/versions/$name"
  [ -x "$root/versions/$name/muster" ] || mv -f "$work/version/muster" "$root/versions/$name/muster"
  rm -rf "$work"
}

make_link() {
  mkdir -p "${link%/*}"
  ln -sfn "$root/current/muster" "$link"
}

# Piped into sh, this script is the standard input, so questions need the terminal itself.
hand_over() {
  if (: </dev/tty) 2>/dev/null; then "$root/current/muster" "$@" </dev/tty; else "$root/current/muster" "$@" </dev/null; fi
}

main() {
  read_arguments "$@"
  if [ "$mode" = install ] && [ -x "$root/current/muster" ]; then
    [ -n "$dry_run" ] || [ -e "$link" ] || make_link
    hand_over update ${given:+--from "$source"} ${dry_run:+--check} ${unattended:+--yes} ${wanted:+"$wanted"}
    return
  fi
  "resolve_$kind"
  if [ "$mode" != install ]; then
    [ "$mode" = resolve ] || fetch
    echo "$name"
    return
  fi
  if [ -e "$link" ] && [ "$(readlink "$link")" != "$root/current/muster" ]; then
    fail "$link is there already, and is not this script's. Move it aside, then run this again."
  fi
  if [ -n "$dry_run" ]; then
    echo "Would install Muster $name from $source in $root, link $link to it, and run \`muster init\`."
    return
  fi
  fetch
  printf '%s\n' "$source" >"$root/source"
  make_link
  ln -sfn "versions/$name" "$root/current"
  echo "Installed Muster $name, as $link."
  if hand_over preflight; then hand_over init ${unattended:+--recommended}; else fail "Muster is installed. Put that right, then run \`muster init\`."; fi
}

# Nothing runs until all of the script has arrived.
main "$@"
