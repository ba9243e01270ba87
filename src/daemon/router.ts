import { z } from "zod";
import { agentNames } from "../agents/registry";
import { operation } from "../api/operation";
import { build } from "../common/build";
import { MusterError, messageOf } from "../common/errors";
import { variableFor } from "../config/overrides";
import { messageApi } from "../messages/api";
import { cleanText } from "../messages/text";
import { sessionApi } from "../sessions/api";
import { specSchema } from "../sessions/schema";
import { eventApi } from "./event-api";
import type { Features } from "./features";

export function buildRouter(features: Features, stop: () => void) {
  const { paths, config, launcher, sessions, messages, courier, lifecycle, tmux } = features;

  async function describeAgent(name: string) {
    const spec = specSchema.parse({ agent: name });
    const launch = await launcher
      .prepare(spec, "/")
      .catch(async (error) => ({ ...(await launcher.describe(spec)), problem: messageOf(error) }));
    const { env, agents } = config.current();
    // Only the names, since values are often keys.
    return {
      name,
      argv: launch.argv,
      variables: Object.keys({ ...env, ...agents[name]?.env }),
      problem: "problem" in launch ? launch.problem : null,
    };
  }

  return {
    sessions: sessionApi({
      ...features,
      queue: {
        changed: courier.changed,
        isDelivering: (id) => courier.isDelivering(id),
        firstPrompt(prompt) {
          const text = cleanText(prompt);
          return (sessionId) => messages.adding({ sessionId, text, isCommand: false, isUrgent: false });
        },
      },
    }),
    messages: messageApi(features),
    events: eventApi(features),

    config: {
      check: operation("read").handler(async ({ context: { overrides } }) => {
        const { default_agent, worktree_dir = paths.worktrees, log_level } = config.current(overrides);
        if (config.problem) throw new MusterError(`${config.problem} Until then the last good config stays in use.`);
        return {
          file: paths.config,
          schema: paths.configSchema,
          settings: { default_agent, worktree_dir, log_level },
          pinnedBy: Object.fromEntries(Object.keys(overrides).map((key) => [key, variableFor(key)])),
          agents: await Promise.all(agentNames.map(describeAgent)),
        };
      }),
    },

    daemon: {
      status: operation("read").handler(() => ({
        pid: process.pid,
        version: build.version,
        tmuxSocket: tmux.first.socket,
        stateDir: paths.state,
        sessions: sessions.all().length,
        configProblem: config.problem,
      })),

      stop: operation("control")
        .input(z.object({ sessionsToo: z.boolean(), dryRun: z.boolean().default(false) }))
        .handler(async ({ input: { sessionsToo, dryRun } }) => {
          const stopping = sessionsToo ? sessions.all().filter(({ wanted }) => wanted === "running") : [];
          if (!dryRun) {
            await Promise.all(stopping.map((session) => lifecycle.stop(session)));
            // After the reply has gone out.
            setTimeout(stop);
          }
          return { pid: process.pid, stopped: stopping.map(({ name }) => name) };
        }),
    },
  };
}
