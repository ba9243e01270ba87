import { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { Environment } from "../../host/run";
import type { Entry, Transcript } from "../definition";
import { classify } from "../failures";
import { count, milliseconds } from "../records";

const databaseOf = (env: Environment) =>
  join(env.XDG_DATA_HOME || join(env.HOME ?? "", ".local/share"), "opencode/opencode.db");

function query<Row>(file: string, sql: string, ...values: (string | number)[]): Row[] {
  if (!existsSync(file)) return [];
  using db = new Database(file, { readonly: true });
  db.run("PRAGMA busy_timeout = 200");
  return db.query(sql).all(...values) as Row[];
}

const record = z.object({
  role: z.string(),
  type: z.string().optional(),
  text: z.string().optional(),
  synthetic: z.boolean().optional(),
  tool: z.string().optional(),
  state: z
    .object({
      status: z.string().optional(),
      title: z.string().optional(),
      output: z.string().optional(),
      error: z.string().optional(),
      metadata: z.object({ exit: z.number().nullish() }).optional().catch(undefined),
    })
    .optional(),
  at: milliseconds,
  modelID: z.string().optional(),
  time: z.object({ created: milliseconds, completed: milliseconds, end: milliseconds }).optional(),
  tokens: z
    .object({
      total: count.optional(),
      input: count,
      output: count,
      reasoning: count,
      cache: z.object({ read: count, write: count }).optional(),
    })
    .optional(),
  error: z
    .object({
      name: z.string(),
      data: z.object({ message: z.string().default(""), statusCode: z.number().optional() }),
    })
    .optional(),
});

function read(json: unknown): Entry[] {
  const {
    role,
    type,
    text,
    synthetic,
    tool,
    state,
    at,
    modelID: model,
    time,
    tokens,
    error,
  } = record.safeParse(json).data ?? {};
  if (tokens && time?.completed && !error) {
    const { input, output, reasoning, cache } = tokens;
    // A fork gives a message a new id, and keeps its times.
    const key = `${time.created} ${time.completed}`;
    return [
      {
        at: time.completed,
        model,
        usage: { key, input, output: output + reasoning, cacheRead: cache?.read, cacheWrite: cache?.write },
      },
    ];
  }
  if (error && error.name !== "MessageAbortedError")
    return [{ failure: classify({ status: error.data.statusCode, code: error.name, message: error.data.message }) }];
  if (type === "text" && text && !synthetic)
    return [{ by: role === "user" ? "user" : "agent", text, at, isPartial: time !== undefined && !time.end }];
  if (type === "step-finish" && tokens?.total) return [{ contextTokens: tokens.total }];
  if (type !== "tool") return [];
  const [isPartial, isFailed] = [
    state?.status === "pending" || state?.status === "running",
    state?.status === "error" || Boolean(state?.metadata?.exit),
  ];
  return [
    { by: "tool", text: `${tool}: ${state?.title ?? ""}`, at, isPartial },
    { by: "output", text: state?.output ?? state?.error ?? "", at, isFailed },
  ];
}

// A message's parts, then the message itself, which holds any error.
const changedRows = `
  SELECT json_set(part.data, '$.role', message.data ->> 'role', '$.at', message.data ->> '$.time.created') AS data, part.time_updated AS at, message.id AS parent, part.id
    FROM part JOIN message ON message.id = message_id WHERE part.session_id = ?1 AND part.time_updated > ?2
  UNION ALL SELECT data, time_updated, id, '~' FROM message WHERE session_id = ?1 AND time_updated > ?2
  ORDER BY 3, 4`;

export const transcript: Transcript = {
  find: (id, env) =>
    query(databaseOf(env), "SELECT 1 FROM session WHERE id = ?", id).length > 0 ? databaseOf(env) : undefined,
  list: async (dir, env) =>
    query(databaseOf(env), "SELECT id, time_updated AS at FROM session WHERE directory = ? AND parent_id IS NULL", dir),
  all: (env) =>
    query(
      databaseOf(env),
      "SELECT ? AS file, id, time_created AS bornAt, directory AS dir, max(time_updated, coalesce((SELECT max(time_updated) FROM message WHERE session_id = session.id), 0)) AS at FROM session",
      databaseOf(env),
    ),
  rows(file, id, after) {
    const rows = query<{ data: string; at: number }>(file, changedRows, id, after);
    return {
      records: rows.map(({ data }) => JSON.parse(data)),
      offset: rows.reduce((last, { at }) => Math.max(last, at), after),
    };
  },
  read,
};
