export type ModelRequest = {
  model: string;
  effort?: string;
  /** Every text that the user's side has sent in this conversation, oldest first. */
  history: string[];
  /** The texts since the model last spoke. */
  prompts: string[];
  /** A request that the CLI makes for itself, such as for a title. */
  aside: boolean;
};

export type Output = { text: AsyncIterable<string> | string[] } | { tool: ToolCall };
export type ToolCall = { kind: "run"; command: string; background: boolean } | { kind: "ask" };
type StreamEvent = { type: string; [field: string]: unknown };

/** One vendor's wire format. */
export type Dialect = {
  read(body): ModelRequest;
  write(output: Output, model: string): AsyncIterable<StreamEvent>;
};

export const uniqueId = (prefix: string) => `${prefix}_${crypto.randomUUID().replaceAll("-", "")}`;

/** Splits a conversation into all of the user's texts and those not yet answered. */
export function userTexts(items, isAnswer: (item) => boolean) {
  const texts = (some): string[] =>
    some
      .filter((item) => item.role === "user")
      .flatMap(({ content }) => (typeof content === "string" ? [content] : content.flatMap((part) => part.text ?? [])));
  return { history: texts(items), prompts: texts(items.slice(items.findLastIndex(isAnswer) + 1)) };
}
