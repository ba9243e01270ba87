// Jira's issues and comments, as Cloud and Data Center write them.
import { z } from "zod";
import type { TicketState } from "./tickets";

/** Cloud knows a user by account, and Data Center by key. */
export const userId = z.union([
  z.object({ accountId: z.string() }).transform(({ accountId }) => accountId),
  z.object({ key: z.string() }).transform(({ key }) => key),
]);

export const status = z.object({ name: z.string(), statusCategory: z.object({ key: z.string() }) });

// Apps add nodes of their own, whose attributes may be anything.
const attribute = z.string().optional().catch(undefined);
const attrs = z.object({ text: attribute, url: attribute, href: attribute }).nullish();
const part = z.object({
  type: z.string(),
  text: z.string().optional(),
  attrs,
  marks: z.array(z.object({ attrs })).optional(),
  get content() {
    return z.array(part).optional();
  },
});

const holdsLine = /^(paragraph|heading|codeBlock|taskItem|decisionItem|caption)$/;

function textOf({ type, text, attrs, marks = [], content = [] }: z.infer<typeof part>): string {
  if (type === "hardBreak") return "\n";
  const link = marks.find((mark) => mark.attrs?.href)?.attrs?.href;
  if (text !== undefined) return link && link !== text ? `${text} (${link})` : text;
  const inner = content.map(textOf).join(holdsLine.test(type) ? "" : type === "tableRow" ? " | " : "\n");
  return type.endsWith("Item") ? `- ${inner}` : inner || (attrs?.text ?? attrs?.url ?? "");
}

/** Data Center writes markup, and Cloud a document. */
const richText = z.union([z.string(), part.transform(textOf)]);

export const issueFields = ["summary", "description", "status", "resolution", "assignee", "updated"];
export const issue = z
  .object({
    key: z.string(),
    fields: z.object({
      summary: z.string(),
      description: richText.nullish(),
      status,
      resolution: z.object({ name: z.string() }).nullish(),
      assignee: userId.nullish(),
      updated: z.string(),
    }),
  })
  .transform(({ key, fields }) => ({ key, ...fields }));
export type Issue = z.infer<typeof issue>;

const dropped = /cancel|won.?t|reject|declin|duplicate|abandon|obsolete|invalid/i;

/** Jira has only three categories, so the rest goes by name. */
export function stateOf({ status, resolution }: Pick<Issue, "status" | "resolution">): TicketState {
  const category = status.statusCategory.key;
  if (category === "done") return dropped.test(`${status.name} ${resolution?.name ?? ""}`) ? "cancelled" : "done";
  if (category !== "indeterminate") return "todo";
  return /review/i.test(status.name) ? "in-review" : "in-progress";
}

/** Cloud's form of a text. Nothing in it is markup. */
export function documentOf(text: string): object {
  const paragraphs = text.split(/\r?\n/).map((line) => ({
    type: "paragraph",
    content: line ? [{ type: "text", text: line }] : [],
  }));
  return { type: "doc", version: 1, content: paragraphs };
}

/** Data Center's form of a text, in which nothing mentions, embeds or runs a macro. */
export const markupOf = (text: string): string =>
  text.replace(/[\\[\]{}!*_^~+|]/g, (sign) => (sign === "\\" ? "&#92;" : `\\${sign}`));

export const comment = z.object({
  author: userId.nullish().catch(null),
  created: z.string(),
  body: richText,
});
