import type { Status } from "../common/status";
import type { Agent, Verdict } from "./definition";
import { matchRules, type RuleMatch } from "./rules";
import type { Composer, Screen } from "./screen";

export type Evidence = Verdict & { source: string; decided: boolean };

export type Signals = {
  /** A signal that the agent keeps up to date: its state file or status code. */
  live?: Verdict & { source: string };
  /** The last hook. Esc and a denied permission fire none, so this can be out of date. */
  hook?: Verdict;
  /** It has only just been launched, and has not yet been seen ready. */
  isStarting?: boolean;
  /** No turn has run since the launch, so a failure on the screen is a resumed conversation's history. */
  isFresh?: boolean;
};

export type Reading = Verdict & {
  evidence: Evidence[];
  composer?: Composer;
  /** A turn is running, which can be so under a failure that is being retried. */
  isMidTurn: boolean;
};

type Source = Verdict & { source: string; isMidTurn?: boolean };

const having = (source: Source | undefined, ...wanted: Status[]) =>
  source && wanted.includes(source.status) ? source : undefined;
const failure = (source: Source | undefined) => (source?.isMidTurn ? undefined : having(source, "error", "limited"));
const fromRule = (where: string, match?: RuleMatch): Source | undefined =>
  match && { ...match, source: `${where} rule ${match.rule}` };

/** The agent's own signals come first. The screen adds what they leave out: menus, retries and the wording. */
function weigh(
  sources: { own?: Source; hook?: Source; seen?: Source },
  signals: Signals,
  hasComposer: boolean,
): Source {
  const { own, hook, seen } = sources;
  const dialog = having(seen, "waiting") ?? having(own, "waiting");
  if (dialog) return having(hook, "waiting") ?? dialog;
  if (signals.isStarting && !(own && hasComposer))
    return { source: "launch", status: "starting", reason: "starting up" };
  if (own?.status === "working") return seen?.isMidTurn ? seen : (having(hook, "working") ?? own);

  const isOldNews = signals.isFresh || hook?.status === "idle";
  const failed = failure(hook) ?? (isOldNews && !failure(own) ? undefined : failure(seen));
  return (
    failed ??
    own ??
    (isOldNews && failure(seen) && hasComposer ? { source: "launch", status: "idle", reason: "ready" } : seen) ??
    hook ?? { source: "nothing", status: "unknown", reason: "no signal, and no rule matches the screen" }
  );
}

export function readStatus(agent: Agent, screen: Screen, signals: Signals = {}): Reading {
  const composer = agent.findComposer(screen);
  const matches = matchRules(agent.rules, screen, composer);
  const [title, seen] = [fromRule("title", matches.title), fromRule("screen", matches.screen)];
  const hook = signals.hook && { ...signals.hook, source: "hook" };
  // An agent with no signals of its own has only its screen to say that it is ready.
  const own = signals.live ?? title ?? (agent.readHook ? undefined : seen && !failure(seen) ? seen : undefined);
  const chosen = weigh({ own, hook, seen }, signals, Boolean(composer));
  const evidence = [...new Set([chosen, signals.live, hook, title, seen])].flatMap((source) =>
    source ? [{ source: source.source, status: source.status, reason: source.reason, decided: source === chosen }] : [],
  );
  const isMidTurn = chosen.status === "working" || chosen.isMidTurn === true;
  return { status: chosen.status, reason: chosen.reason, failure: chosen.failure, evidence, composer, isMidTurn };
}
