// All that the workday's own logic asks of the world, so that a week of it can run on a manual clock.
import type { Chat } from "../chat/chat";
import type { Clock } from "../common/clock";
import type { Config } from "../config/schema";
import type { SetupStep } from "../config/workday";
import type { Forge, Pull } from "../forge/forge";
import type { Log } from "../host/log";
import type { Ledger } from "../ledger/ledger";
import type { Item } from "../ledger/tables";
import type { Proposals } from "../proposals/proposals";
import type { Change } from "../store/events";
import type { Tickets } from "../tracker/tickets";
import type { Wiki } from "../wiki/wiki";
import type { Calendar } from "./calendar";
import type { Notebook } from "./notebook";
import type { Notifier } from "./notifiers";
import type { Outcome } from "./user-command";
import type { Finding } from "./watchdog/alerts";

export type Services = {
  forges: Map<string, Forge>;
  chat?: Chat;
  wiki?: Wiki;
  tickets: Tickets[];
  notifiers: Notifier[];
};

export type Outside = {
  services(): Promise<Services>;
  /** The watcher's own reading, if a row has this pull request. */
  watchedPull(url: string): Pull | undefined;
  /** Each returns what went wrong, if anything. */
  keepAwake(seconds: number): Promise<string | undefined>;
  awaitNetwork(): Promise<string | undefined>;
  runStep(step: SetupStep): Promise<Outcome>;
};

export type Staff = {
  /** Whether it is idle, with nothing queued and nobody typing; or is not there yet. */
  isOrchestratorFree(): boolean;
  /** Starts it if need be, and returns how to queue a message. `isNew` if its conversation has had none. */
  summon(how: { isFresh: boolean }): Promise<{ isNew: boolean; telling(text: string, messageId: string): Change }>;
  /** Why no model may be woken unasked. */
  whyHeld(): string | undefined;
  hasFailed(messageId: string): boolean;
  policy(): string;
  /** Each returns its lines for the morning's report. */
  refresh(how: { dryRun: boolean }): Promise<{ lines: string[]; problems: string[] }>;
  drain(held: Item[], how: { dryRun: boolean }): string[];
  findings(calendar: Calendar): Finding[];
};

export type Desk = {
  clock: Clock;
  log: Pick<Log, "failure">;
  settings(): Pick<Config, "workday" | "alerts">;
  calendar(): Calendar;
  ledger: Ledger;
  proposals: Proposals;
  notebook: Notebook;
  outside: Outside;
  staff: Staff;
};
