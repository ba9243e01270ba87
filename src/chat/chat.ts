export type ChatMessage = {
  kind: "mention" | "dm" | "reply";
  channel: string;
  channelName: string;
  ts: string;
  /** The ts of its thread's first message, if it is in one. */
  thread: string | null;
  author: string;
  /** As a person reads it, with names in place of ids, and links as their addresses. */
  text: string;
  url: string | null;
};

type Thread = { channel: string; ts: string };
/** With `after`, replies from before that ts are not wanted. */
export type Watched = Thread & { after?: string };
/** `channel` is an id, or #name. */
type Post = { channel: string; thread?: string; text: string };

/** The user's own account on a chat service. */
export type Chat = {
  /**
   * Other people's mentions of the user, direct messages, and replies in these threads, oldest first. With no cursor,
   * those of the last day. A message may come twice, but none is missed. A failure throws, and the cursor stands.
   */
  news(cursor: string | undefined, threads: Watched[]): Promise<{ messages: ChatMessage[]; cursor: string }>;
  /** Posts the text as text, once, with no retry. Returns where it is. */
  post(post: Post): Promise<Thread>;
  /** The user's own message with that very text since then, for when a post's answer was lost. */
  find(post: Post, since: number): Promise<Thread | undefined>;
  tellSelf(text: string): Promise<void>;
};
