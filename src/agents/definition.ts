import type { Status } from "../common/status";
import type { Environment } from "../host/run";
import type { ScreenRule } from "./rules";
import type { Composer, Screen } from "./screen";

export type Verdict = { status: Status; reason: string };

/** What one call of a hook tells Muster. */
export type HookReport = {
  verdict?: Verdict;
  conversationId?: string;
  /** The text of a prompt that the agent has accepted. */
  prompt?: string;
  /** A tool is about to run, and may open a dialog; or it has finished. */
  tool?: { id: string; isStarting: boolean };
  /** The agent waits for this hook's reply before it can show a dialog. */
  precedesDialog?: boolean;
};

export type Said = { by: "user" | "agent" | "tool" | "output"; text: string };

export type StateReport = { verdict: Verdict; conversationId: string; startedAt: number; hasBackgroundJobs: boolean };

export type LaunchRequest = {
  /** The program and the arguments from the config. */
  configured: { command?: string; args: string[] };
  args: string[];
  model?: string;
  effort?: string;
  env: Environment;
  /** `exists` is false for a conversation that the agent has nothing saved of. Absent on a first launch. */
  conversation?: { id: string; exists: boolean };
  /** The shell command for a hook. A lasting report is kept for the daemon if that is down. */
  hookCommand(kind: "lasting" | "fleeting"): string;
  /** Where this agent's `files` are written. */
  filesDir: string;
};

export type Launch = {
  argv: string[];
  /** Set where the launch itself decides the conversation. */
  conversationId?: string;
  /** Files that the launch needs, by path under `filesDir`. */
  files?: Record<string, string>;
};

export type Input =
  | {
      /** The text is seen in the composer before it is submitted, and a hook confirms it. */
      kind: "composer";
      submitKey: string;
      /** Text that the agent would act on itself, rather than send to its model, unless it is led in. */
      commandLike: RegExp;
      /** What the composer shows in place of a long paste. */
      collapsed: RegExp;
    }
  | { /** The text runs as typed, so only the user may send it. */ kind: "terminal" };

/** All that Muster knows of one agent CLI. */
export type Agent = {
  name: string;
  /** What to do when its program cannot be found. */
  installHint: string;
  /** Which of `--model` and `--effort` it takes. */
  options: ("model" | "effort")[];
  /** Arguments for the choices that only an agent has. */
  flags?: { continue: string[]; resume: string[]; autoApprove: string[] };
  launch(request: LaunchRequest): Launch;
  /** Tried in order. */
  rules: ScreenRule[];
  findComposer(screen: Screen): Composer | undefined;
  input: Input;
  readHook?(payload: unknown): HookReport | undefined;
  /** A folder in which each of its processes keeps a file named PID.json. */
  stateFiles?: { dir(env: Environment): string; read(json: unknown): StateReport | undefined };
  /** Reads the fields of an OSC 7501 status report. */
  readStatusCode?(fields: Record<string, string>): Verdict | undefined;
  conversationInTitle?(title: string, env: Environment): string | undefined;
  transcript?: { find(conversationId: string, env: Environment): string | undefined; read(record: unknown): Said[] };
};
