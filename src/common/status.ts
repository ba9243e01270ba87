export const statuses = [
  "starting",
  "working",
  "waiting",
  "idle",
  "limited",
  "error",
  "exited",
  "stopped",
  "asleep",
  "unknown",
] as const;

export type Status = (typeof statuses)[number];

export const needsYou = (status: Status): boolean => status === "waiting" || status === "error";
