// Every command of the UI. This table feeds the keys, the palette, the help, the hints and docs/keys.md.

/** What has the keyboard: a row of the list, the list with no rows, or a session. */
export type Place = "session" | "section" | "empty" | "typing";

type Command = {
  title: string;
  keys: string[];
  /** Those of its keys that type no text also work while typing into a session. */
  inSession?: true;
  /** A short label for the status line, by place. */
  hint?: Partial<Record<Place, string>>;
};

const groups = {
  Move: {
    open: {
      title: "Type into the session",
      keys: ["enter", "right"],
      hint: { session: "type into it" },
    },
    leave: { title: "Go back to the list", keys: ["ctrl+q"], inSession: true, hint: { typing: "back to the list" } },
    "full-screen": { title: "Type into the session, full screen", keys: ["F"], inSession: true },
    up: { title: "Select the row above", keys: ["up", "k"] },
    down: { title: "Select the row below", keys: ["down", "j"] },
    first: { title: "Select the first row", keys: ["home"] },
    last: { title: "Select the last row", keys: ["end"] },
    "next-session": {
      title: "Next running session",
      keys: ["shift+down"],
      inSession: true,
      hint: { typing: "next session" },
    },
    "previous-session": { title: "Previous running session", keys: ["shift+up"], inSession: true },
    attention: { title: "Jump to the next that needs you, or is unread", keys: ["a"], inSession: true },
    inbox: { title: "Inbox: answer without opening a session", keys: ["i"], inSession: true },
    switch: { title: "Quick switch", keys: ["/"], inSession: true },
  },
  Sessions: {
    new: { title: "New session", keys: ["n"], hint: { session: "new", section: "new", empty: "new" } },
    rename: { title: "Rename the session or section", keys: ["r"], hint: { section: "rename" } },
    restart: { title: "Restart the session", keys: ["R"], hint: { session: "restart" } },
    modify: { title: "Modify the session, for its next restart", keys: ["m"] },
    stop: { title: "Stop the session, and keep its row", keys: ["x"] },
    kill: { title: "Kill the tab, or delete the section", keys: ["d"], hint: { session: "kill", section: "delete" } },
    "kill-workspace": { title: "Kill the workspace, with all its tabs", keys: ["D"] },
    editor: { title: "Open the folder in your editor", keys: ["e"] },
    mark: { title: "Mark the session, for the grid or a message", keys: ["space"] },
    unmark: { title: "Clear all marks", keys: ["esc"] },
    message: { title: "Send a message to the marked sessions", keys: ["b"] },
    unread: { title: "Mark the session unread", keys: ["u"] },
  },
  Tasks: {
    task: { title: "New task, through to a pull request", keys: ["N"], hint: { empty: "task" } },
    issue: { title: "New task from an issue", keys: ["I"] },
    pull: { title: "Show the workspace's pull request", keys: ["p"] },
    pulls: { title: "List all pull requests", keys: ["P"] },
    archive: { title: "Archive the workspace", keys: ["A"] },
    trash: { title: "Restore or purge from the trash", keys: ["T"] },
    repository: { title: "The repository's settings", keys: ["o"] },
  },
  Workday: {
    today: { title: "Today: what needs you, is in flight and got done", keys: ["w"] },
    ledger: { title: "The ledger", keys: ["L"] },
    conversations: { title: "Search every conversation", keys: ["S"] },
    cost: { title: "What the agents cost", keys: ["$"] },
  },
  Tabs: {
    "new-tab": { title: "New tab in this workspace", keys: ["ctrl+t"] },
    "next-tab": { title: "Next tab", keys: ["]", "shift+right"], inSession: true },
    "previous-tab": { title: "Previous tab", keys: ["[", "shift+left"], inSession: true },
  },
  Organise: {
    "new-section": { title: "New section", keys: ["g"] },
    collapse: { title: "Collapse or expand the section", keys: ["tab"], hint: { section: "collapse" } },
    "move-up": { title: "Move the row or section up", keys: ["K", "ctrl+shift+up"] },
    "move-down": { title: "Move the row or section down", keys: ["J", "ctrl+shift+down"] },
    "to-next-section": { title: "Move the row to the next section", keys: ["ctrl+shift+right"] },
    "to-previous-section": { title: "Move the row to the previous section", keys: ["ctrl+shift+left"] },
    "to-section": { title: "Move the row to a section, by its number", keys: [..."123456789"] },
    ungroup: { title: "Move the row out of its section", keys: ["0"] },
    font: { title: "Next banner font", keys: ["f"], hint: { section: "font" } },
  },
  View: {
    scrollback: {
      title: "Scroll back",
      keys: ["pageup", "shift+pageup"],
      inSession: true,
      hint: { typing: "scroll back" },
    },
    search: { title: "Search the scrollback", keys: ["ctrl+f"] },
    diff: { title: "Show the workspace's changes", keys: ["c"], hint: { session: "changes" } },
    grid: { title: "Grid of up to four sessions, on or off", keys: ["v"], inSession: true },
    "single-window": { title: "Single-window mode, on or off", keys: ["s"] },
    narrower: { title: "Make the list narrower", keys: ["<"] },
    wider: { title: "Make the list wider", keys: [">"] },
    refresh: { title: "Refresh", keys: ["ctrl+r"] },
  },
  Muster: {
    palette: { title: "Command palette", keys: [":", "ctrl+p"], hint: { session: "commands", empty: "commands" } },
    theme: { title: "Pick a theme", keys: ["t"] },
    settings: { title: "Settings", keys: [","] },
    "bug-report": { title: "Write a bug report, for you to read and share", keys: ["ctrl+b"] },
    help: { title: "Help", keys: ["?", "h"] },
    quit: { title: "Quit; sessions keep running", keys: ["q", "ctrl+c"], hint: { session: "quit", empty: "quit" } },
  },
} satisfies Record<string, Record<string, Command>>;

export type CommandName = { [Group in keyof typeof groups]: keyof (typeof groups)[Group] }[keyof typeof groups];

export const commands = Object.entries(groups).flatMap(([group, members]) =>
  Object.entries<Command>(members).map(([name, command]) => ({ ...command, group, name: name as CommandName })),
);
