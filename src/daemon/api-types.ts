// All that a client may import from the daemon's side.
import type { RouterClient } from "@orpc/server";
import type { buildRouter } from "./router";

export type { SessionView } from "../sessions/schema";
export type Api = RouterClient<ReturnType<typeof buildRouter>>;
