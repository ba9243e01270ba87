#!/bin/bash
# A light stand-in for an agent: it draws a recorded screen, and turns a spinner $HZ times a second.
[[ $1 == --@(version|help) || $1 == auth ]] && exit
printf '\033[H\033[2J%s' "$(<"$SCREEN")"
[ "${HZ:-0}" = 0 ] && exec cat
stty -echo
printf -v pause '0.%03d' $((1000 / HZ))
for ((frame = 0; ; frame++)); do
  printf '\0337\033[1;70H%d\0338' "$frame"
  read -r -t "$pause"
  [ $? = 1 ] && exit
done
