import type { Command } from "./protocol";

/** The hidden session into which every window is linked, since a control client hears only its own session. */
export const hub = "muster-hub";

const options = {
  "default-terminal": "tmux-256color",
  "history-limit": "10000",
  "remain-on-exit": "on",
  "remain-on-exit-format": "",
  "detach-on-destroy": "on",
  "automatic-rename": "off",
  "allow-rename": "off",
  // Attaching must not carry a viewer's variables into a session.
  "update-environment": "",
  status: "off",
  // Every key belongs to the agent.
  prefix: "None",
  prefix2: "None",
  "escape-time": "0",
  // Keys that arrive together would count as a paste, and reach the program still in their extended encoding.
  "assume-paste-time": "0",
  "extended-keys": "on",
  "focus-events": "on",
  // The mouse goes to a program that asks for it. Copy mode would swallow the keys that deliver a message.
  mouse: "off",
  "terminal-features[90]": "xterm*:extkeys:RGB:clipboard",
};

export const serverSetup: Command[] = [
  // -q passes over the options that an older tmux lacks.
  ...Object.entries(options).map(([name, value]) => ["set-option", "-gq", name, value]),
  // Built against a recent ncurses, tmux 3.2 crashes when it passes on a program's clipboard write.
  ["set-option", "-gF", "set-clipboard", "#{?#{m:3.2*,#{version}},off,on}"],
  // A control client is told of a renamed window, but not of a dead pane, nor of what a hook does directly.
  ["set-hook", "-g", "pane-died", "run-shell -bC 'rename-window -t #{pane_id} exited'"],
];
