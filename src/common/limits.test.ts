import { expect, test } from "bun:test";
import { limits } from "./limits";

const page = await Bun.file(new URL("../../docs/limits.md", import.meta.url)).text();
const units = { KB: 1024, MB: 1024 ** 2, days: 24 * 3600 };

const rows = {
  messageBytes: "A message, or a task's or job's prompt",
  queuedMessagesPerSession: "Messages queued for one session",
  queuedTeamMessages: "Messages that one session has queued for one teammate",
  requests: "Requests",
  requestPromptLength: "A request's prompt",
  nameLength: "A name",
  sections: "Sections",
  pagerBytes: "A diff or a history that is shown",
  launchBytes: "A session's arguments and variables",
  configBytes: "`config.toml`, a theme or an agent's file",
  screenFileBytes: "A file for `explain --screen`",
  screenCells: "Its lines, and its columns",
  transcriptLineBytes: "One line of a transcript",
  frameBytes: "One call to the daemon",
  backlogBytes: "Output that waits for a client",
  callsAtOnce: "Calls under way from one browser tab or plugin",
  unreadEvents: "Events that wait for a reader",
  timeoutSeconds: "`--timeout`",
};

test("docs/limits.md states every shared limit as it is", () => {
  const stated = Object.entries(rows).map(([name, row]) => {
    const [number, unit] = page.split(`\n| ${row} | `)[1]?.split(" ") ?? [];
    return [name, Number(number?.replaceAll(",", "")) * (units[unit] ?? 1)];
  });
  expect(Object.fromEntries(stated)).toEqual(limits);
});
