// All that a client may import from the daemon's side.
import type { RouterClient } from "@orpc/server";
import type { buildRouter } from "./router";

export type { InboxEntry } from "../inbox/inbox";
export type { Recent } from "../sessions/recents";
export type { SessionView } from "../sessions/schema";
export type { View } from "../viewers/plan";
export type { Preferences } from "./config-api";
export type Api = RouterClient<ReturnType<typeof buildRouter>>;
