// The operations that only look at a session.
import { z } from "zod";
import type { Entry } from "../agents/definition";
import { agentOf, findAgent } from "../agents/registry";
import { readSavedScreen } from "../agents/screen";
import { type Evidence, readStatus } from "../agents/status";
import { readTranscript } from "../agents/transcripts";
import { operation } from "../api/operation";
import { limits } from "../common/limits";
import { harmless } from "../common/text";
import type { LoginEnvironment } from "../host/login-environment";
import type { Panes } from "../tmux/panes";
import { changesIn, commitsIn } from "../workspaces/changes";
import type { WorkspaceStore } from "../workspaces/store";
import type { Launcher } from "./launcher";
import type { Monitor } from "./monitor";
import type { Session } from "./schema";
import type { Setups } from "./setups";
import type { SessionStore } from "./store";
import type { SessionViews } from "./views";

type Parts = {
  panes: Panes;
  sessions: SessionStore;
  workspaces: WorkspaceStore;
  monitor: Monitor;
  views: SessionViews;
  launcher: Launcher;
  setups: Setups;
  login: LoginEnvironment;
};

const named = z.object({ session: z.string() });

const looks: Record<NonNullable<Entry["by"]>, { mark: string; style: string }> = {
  user: { mark: "\n❯ ", style: "1" },
  agent: { mark: "\n● ", style: "0" },
  tool: { mark: "\n$ ", style: "36" },
  output: { mark: "", style: "2" },
};

function styled({ failure, by = "output", text = failure?.message ?? "" }: Entry): string {
  const lines = (looks[by].mark + harmless(Bun.stripANSI(text).replaceAll("\r\n", "\n")).trimEnd()).split("\n");
  return lines.map((line) => `\x1b[${looks[by].style}m${line}\x1b[0m`).join("\n");
}

export function inspectApi({ panes, sessions, workspaces, monitor, views, launcher, setups, login }: Parts) {
  async function capture(session: Session, read: (pane: NonNullable<ReturnType<Panes["get"]>>) => Promise<string>) {
    const { id } = session;
    const pane = panes.isCurrent ? panes.get(id) : undefined;
    return (pane && (await read(pane).catch(() => undefined))) ?? setups.output(session) ?? sessions.lastScreen(id);
  }

  async function conversationOf({ spec, conversation }: Session): Promise<string | undefined> {
    const { transcript } = agentOf({ spec });
    const file = conversation && transcript?.find(conversation.id, await launcher.environment(spec));
    if (!transcript || !file) return undefined;
    const { entries, isWhole } = await readTranscript(
      transcript,
      { file, id: conversation.id },
      undefined,
      limits.pagerBytes * 4,
    );
    const text = entries
      .filter(({ by, failure }) => by || failure)
      .map(styled)
      .join("\n");
    const end = text.slice(-limits.pagerBytes);
    return isWhole && end === text
      ? text
      : `The start is left out. It is in ${harmless(file)}\n${end.slice(end.indexOf("\n"))}`;
  }

  return {
    /** The screen with its styles: the live one, or else the last. */
    screen: operation("read")
      .input(named)
      .handler(({ input }) =>
        capture(sessions.require(input.session), async (pane) => (await panes.capture(pane)).text),
      ),

    /** All that can be scrolled back to, styled and unwrapped. tmux keeps none of an agent's, but its transcript does. */
    history: operation("read")
      .input(named.extend({ isPlain: z.boolean().default(false) }))
      .handler(async ({ input }) => {
        const session = sessions.require(input.session);
        const text = (await conversationOf(session)) || (await capture(session, (pane) => panes.history(pane)));
        return input.isPlain ? Bun.stripANSI(text) : text;
      }),

    commits: operation("read")
      .input(named)
      .handler(async ({ input }) =>
        commitsIn(workspaces.get(sessions.require(input.session).workspaceId), await login.get()),
      ),

    changes: operation("read")
      .input(named.extend({ withPatch: z.boolean().default(false) }))
      .handler(async ({ input }) =>
        changesIn(workspaces.get(sessions.require(input.session).workspaceId), await login.get(), input),
      ),

    explain: operation("read")
      .input(named)
      .handler(async ({ input }) => {
        const session = sessions.require(input.session);
        const tracker = await monitor.look(session.id);
        const { status, reason } = views.of(sessions.require(session.id));
        const evidence: Evidence[] = tracker?.reading.evidence ?? [
          { source: "process", status, reason, decided: true },
        ];
        return { status, reason, evidence, draft: tracker?.reading.composer?.text || null };
      }),

    explainScreen: operation("read")
      .input(
        z.object({ agent: z.string(), text: z.string().max(limits.screenFileBytes), title: z.string().optional() }),
      )
      .handler(({ input }) => {
        const { status, reason, evidence, composer } = readStatus(findAgent(input.agent), readSavedScreen(input));
        return { status, reason, evidence, draft: composer?.text || null };
      }),
  };
}
