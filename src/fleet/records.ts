// What the key-value store holds. Other machines wrote it, so all of it is checked when it is read.
import { z } from "zod";
import { statuses } from "../common/status";
import { oneLine } from "../common/text";
import { plainName } from "./wish";

const text = z.string().transform((said) => oneLine(said, 400));
const texts = z.array(text).max(1000);
const id = z.string().regex(/^[\w-]{1,64}$/);

/** Enough to place it. The machine that gets it checks the whole. */
const looseWish = z.looseObject({
  name: text,
  place: z.union([z.looseObject({ repo: text, ref: text.optional() }), z.looseObject({ folder: text })]),
  agent: text.optional(),
  effort: text.optional(),
  options: texts,
  labels: texts,
  team: text.optional(),
  on: text.optional(),
  moveAfterMinutes: z.number().optional(),
});

const request = z.object({
  id,
  at: z.number(),
  wish: looseWish,
  wanted: z.enum(["run", "move", "release"]),
  machine: id.nullable(),
  epoch: z.int(),
  /** By machine. One stands until that machine's offers change. */
  refusals: z.record(id, z.object({ reason: text, offeredAt: z.number() })),
});

const member = z.object({
  name: plainName,
  role: z.enum(["worker", "operator"]),
  joinedAt: z.number(),
  isDraining: z.boolean(),
  isRevoked: z.boolean(),
});

const agent = z.object({ name: text, version: text.nullable(), models: texts, efforts: texts, options: texts });
const kept = z.object({ name: text, repo: text, branch: text, reason: text });

const about = z.object({
  version: text,
  /** Without a word for this long, it is silent. */
  silentMs: z.number().min(1000).max(3_600_000),
  offeredAt: z.number(),
  agents: z.array(agent).max(100),
  repos: texts,
  folders: texts,
  /** Folders that a session works in. */
  busyFolders: texts,
  labels: texts,
  caps: z.object({ assigned: z.int().min(0), running: z.int().min(0) }),
  allowsTyping: z.boolean(),
  kept: z.array(kept).max(1000),
  /** Sessions whose request is gone, and worktrees that belong to nothing. */
  orphans: z.object({ sessions: texts, worktrees: texts }),
});

const assignment = z.object({ isEnding: z.boolean(), wish: z.unknown() });

const report = z.object({
  /** `busy` is a refusal that says nothing of the next try. */
  state: z.enum(["starting", "running", "refused", "busy", "ended"]),
  reason: text.optional(),
  sessionId: id.optional(),
  kept: kept.optional(),
});

const session = z.object({
  name: text,
  agent: text,
  workspaceId: id,
  place: text,
  branch: text.nullable(),
  status: z.enum(statuses),
  reason: text,
  since: z.number().nullable(),
  unread: z.boolean(),
  background: z.boolean(),
  contextTokens: z.number().nullable(),
  keepAlive: z.boolean(),
  conversationId: text.nullable(),
  pid: z.int().nullable(),
  ticket: id.nullable(),
  /** A message is on its way in. */
  isDelivering: z.boolean().default(false),
  /** What it has in its machine's inbox, without the words. */
  entries: z.array(z.object({ id: text, kind: z.enum(["dialog", "alert", "message"]) })).max(20),
});

export const schemas = { request, member, about, assignment, report, session };

export type Request = z.output<typeof request>;
export type Member = z.output<typeof member>;
export type About = z.output<typeof about>;
export type Assignment = z.output<typeof assignment>;
export type Report = z.output<typeof report>;
export type SessionReport = z.output<typeof session>;
export type Kept = z.output<typeof kept>;

export type Machine = {
  id: string;
  member?: Member;
  about?: About;
  /** When it last wrote, by this machine's clock. */
  seenAt: number;
  assignment: Map<string, Assignment>;
  report: Map<string, Report>;
  session: Map<string, SessionReport>;
};

export const isOver = (report: Pick<Report, "state"> | undefined): boolean =>
  report !== undefined && report.state !== "starting" && report.state !== "running";

export const silentMsOf = ({ about }: Machine): number => about?.silentMs ?? 30_000;
export const isSilent = (machine: Machine, now: number): boolean => now - machine.seenAt > silentMsOf(machine);
