import type { Status } from "../common/status";
import type { Toolset } from "../guard/terms";
import type { Environment } from "../host/run";
import type { Failure } from "./failures";
import type { Menu } from "./menus";
import type { ScreenRule } from "./rules";
import type { Composer, Screen } from "./screen";

export type Verdict = { status: Status; reason: string; failure?: Failure };

/** What one call of a hook tells Muster. */
export type HookReport = {
  verdict?: Verdict;
  /** From an agent whose hooks miss no change of state, so that they can outrank its screen. */
  live?: Verdict;
  conversationId?: string;
  /** The text of a prompt that the agent has accepted. */
  prompt?: string;
  /** A tool is about to run, and may open a dialog; or it has finished. */
  tool?: { id: string; isStarting: boolean };
  /** The agent waits for this hook's reply before it can show a dialog. */
  precedesDialog?: boolean;
  hasEndedTurn?: boolean;
  /** Its conversation has just been compacted, and the reply to this hook can add to it. */
  hasCompacted?: boolean;
};

/** One thing that a transcript records: something said, the size of the context, or a failed request. */
export type Entry = {
  by?: "user" | "agent" | "tool" | "output";
  text?: string;
  at?: number;
  contextTokens?: number;
  failure?: Failure;
  /** For output: the call failed. */
  isFailed?: boolean;
  /** The text is still being written, and comes again whole. */
  isPartial?: boolean;
  /** The model that answers from here on. */
  model?: string;
  usage?: Usage;
};

/** One request to a model. `input` is without what the cache served or took. */
export type Usage = {
  /** The same in every copy of it, as in a fork. */
  key: string;
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWriteHour?: number;
  /** It counts only in a file that has no better record. */
  isFallback?: boolean;
};

/** `id` is its conversation's, which a subagent shares. `at` is when it was last written. */
export type Kept = { file: string; id: string; at: number; bornAt?: number; dir?: string };

export type Transcript = {
  /** The file that holds a conversation. */
  find(conversationId: string, env: Environment): string | undefined;
  /** A folder's conversations, with when each was last written. */
  list(dir: string, env: Environment): Promise<{ id: string; at: number }[]>;
  /** Every one that the agent has kept, those of subagents too. */
  all(env: Environment): Kept[];
  /** For a file whose name has only the start of its conversation's id. */
  wholeId?(file: string): Promise<string | undefined>;
  read(record: unknown): Entry[];
  /** For a database rather than JSON lines: the records that have changed since the offset. */
  rows?(file: string, conversationId: string, after: number): { records: unknown[]; offset: number };
  /** Tells, without parsing it, that a line holds only the output of tools that did not fail. That is most of the bytes. */
  isOnlyOutput?(line: Buffer): boolean;
};

/** A value in one of the agent's own files, which is TOML if its name says so and otherwise JSON. */
export type Setting = { file: string; path: string[]; value: unknown };

export type StateReport = { verdict: Verdict; conversationId: string; startedAt: number; hasBackgroundJobs: boolean };

export type GuardRequest = {
  workspace: string;
  /** The shell command for the hook that decides on each tool call. */
  command(tools: Toolset): string;
  /** Variables that its tools must get, whatever its own settings say. */
  env: Environment;
  /** Whether the folder's own settings, which can run programs, may be loaded. */
  trustsFolder: boolean;
};

export type LaunchRequest = {
  /** The program and the arguments from the config. */
  configured: { command?: string; args: string[] };
  args: string[];
  model?: string;
  effort?: string;
  autocompact?: string;
  /** The folders that a commit writes to, for an agent that `isSandboxed`. */
  gitDirs: string[];
  env: Environment;
  /** `exists` is false for a conversation that the agent has nothing saved of. Absent on a first launch. */
  conversation?: { id: string; exists: boolean };
  /** The shell command for a hook. A lasting report is kept for the daemon if that is down. */
  hookCommand(kind: "lasting" | "fleeting"): string;
  /** Where this agent's `files` are written. */
  filesDir: string;
  /** Only for an agent that `canBeGuarded`. */
  guard?: GuardRequest;
};

export type Launch = {
  argv: string[];
  /** Set where the launch itself decides the conversation. */
  conversationId?: string;
  /** Variables on top of the session's. */
  env?: Environment;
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
      /** Its hooks can hold back a dialog, so it can be typed into during a turn. */
      isSafeMidTurn?: boolean;
      /** How soon after a paste it would take the submit key for part of it. */
      settleMs?: number;
      /** It looks ready while still loading a conversation, so its first message waits for the screen to be still this long. */
      loadsMs?: number;
    }
  | {
      /** The text runs as typed, so only the user may send it. */ kind: "terminal";
      /** It reads the keyboard during a turn too, so only its rules say when it is ready. */
      isAgent?: boolean;
    };

/** All that Muster knows of one agent CLI. */
export type Agent = {
  name: string;
  /** What to do when its program cannot be found. */
  installHint: string;
  options: ("model" | "effort" | "autocompact")[];
  isSandboxed?: boolean;
  /** Its launch holds every tool call to the request's `guard`. */
  canBeGuarded?: boolean;
  /** Arguments for the choices that only an agent has. */
  flags?: {
    continue?: string[];
    resume?: string[];
    /** For an agent from a file: it can go back to a conversation. */
    resumes?: boolean;
    autoApprove?: string[];
    fork?(conversationId: string, dir: string): string[];
    /** Lets the user reach the session from another device, under this name. */
    remoteControl?(name: string): string[];
  };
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
  conversationOnScreen?(screen: Screen): string | undefined;
  /** For an agent with no hooks: when this pane left its conversation, if it has been given no prompt since. */
  clearedAt?(screen: Screen, dir: string, env: Environment): Promise<number | undefined>;
  /** For dialogs that are not a plain list. */
  findMenu?(screen: Screen): Menu | undefined;
  transcript?: Transcript;
  /** The process that has a conversation open, wherever that runs. */
  holderOf?(conversationId: string, env: Environment): Promise<number | undefined>;
  /** The setting that answers its question whether to trust a folder. */
  trust?(dir: string, env: Environment): Setting;
  /** The folder in which it finds the user's own skills. */
  skillsDir?(env: Environment): string;
  /** The file of the user's own notes, which it reads in every project. */
  memoryFile?(env: Environment): string;
  /** One answer to its standard input, with no tools, settings or transcript, and under a cost cap. */
  headless?: {
    launch(request: { instructions: string; model: string; dollars: number; mostOutputTokens: number }): {
      args: string[];
      env: Environment;
    };
    read(output: string): { answer?: string; cost?: number; problem?: string };
  };
  /** A folder that it makes only because Muster starts it. An uninstall removes it if it is empty. */
  leftoverDir?(env: Environment): string;
  /** With `args` its program spends no tokens, and succeeds only if it is logged in. `remedy` logs in. */
  checkLogin?: { args: string[]; loggedOut: RegExp; remedy: string };
  /** `ask` runs its program with these arguments. None may spend tokens. */
  detect?(
    ask: (...args: string[]) => Promise<string>,
    env: Environment,
  ): Promise<{ models: string[]; efforts: string[] }>;
};
