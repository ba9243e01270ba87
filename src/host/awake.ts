import { messageOf } from "../common/errors";
import { oneLine, sentence } from "../common/text";
import { ownScope } from "./own-scope";
import { type Environment, run } from "./run";

/** A refusal, as from polkit, comes at once. */
const refusalMs = 1000;

export function awakeCommand(seconds: number, platform = process.platform): string[] {
  const length = String(Math.ceil(seconds));
  if (platform === "darwin") return ["caffeinate", "-i", "-s", "-t", length];
  return ["systemd-inhibit", "--what=idle:sleep", "--who=Muster", "--why=Agents are at work", "sleep", length];
}

/** Resolves to what the program said, if it failed as it started. */
async function startDetached(argv: string[], env: Environment): Promise<string | undefined> {
  const child = Bun.spawn(argv, { env, cwd: "/", stdio: ["ignore", "ignore", "pipe"], detached: true });
  child.unref();
  const code = await Promise.race([child.exited, Bun.sleep(refusalMs)]);
  return code ? oneLine(await child.stderr.text()) || `it ended with code ${code}` : undefined;
}

/** Keeps the machine from sleeping, even after this process has ended. Returns why not, if it could not. */
export async function keepAwake(seconds: number, env: Environment): Promise<string | undefined> {
  // To caffeinate, 0 means for ever.
  if (!(seconds > 0)) return undefined;
  const [name = "", ...args] = awakeCommand(seconds);
  const instead = "Turn off automatic sleep in the system's settings instead.";
  const program = Bun.which(name, { PATH: env.PATH ?? "" });
  if (!program) return `${name} is not on PATH. ${instead}`;
  const start = (prefix: string[]) => startDetached([...prefix, program, ...args], env).catch(messageOf);
  const scope = ownScope("Muster keeps the machine awake", env);
  let refusal = await start(scope);
  if (refusal && scope.length > 0) refusal = await start([]);
  return refusal && `${name} failed: ${sentence(refusal)} ${instead}`;
}

/**
 * The privileged command that wakes the machine. macOS repeats it on `days` (0 is Sunday) at `minutes` after midnight.
 * Linux has one alarm, which is set for `next`.
 */
export function wakeCommand(
  at: { days: number[]; minutes: number; next: number },
  platform = process.platform,
): string[] {
  if (platform !== "darwin") return ["sudo", "rtcwake", "-m", "no", "-t", String(Math.ceil(at.next / 1000))];
  // A minute after 23:59 is on the next day.
  const [daysLater, minutes] = [Math.floor(at.minutes / 1440), at.minutes % 1440];
  const days = new Set(at.days.map((day) => (day + daysLater) % 7));
  const letters = [..."MTWRFSU"].filter((_, fromMonday) => days.has((fromMonday + 1) % 7)).join("");
  const time = [Math.floor(minutes / 60), minutes % 60, 0].map((part) => String(part).padStart(2, "0")).join(":");
  return ["sudo", "pmset", "repeat", "wakeorpoweron", letters, time];
}

/** The schedule as the system has it now. */
export async function scheduledWake(): Promise<string> {
  if (process.platform !== "darwin")
    return Bun.file("/sys/class/rtc/rtc0/wakealarm")
      .text()
      .catch(() => "");
  const { stdout } = await run(["/usr/bin/pmset", "-g", "sched"], { env: {} });
  return /^Repeating.*\n( .*\n?)*/m.exec(stdout)?.[0] ?? "";
}

/** Only every wake can be cancelled at once, so there is no command unless the schedule is still just as Muster left it. */
export async function cancelWakeCommand({ schedule }: { schedule: string }): Promise<string[] | undefined> {
  if (!schedule.trim() || schedule !== (await scheduledWake())) return undefined;
  return process.platform === "darwin" ? ["sudo", "pmset", "repeat", "cancel"] : ["sudo", "rtcwake", "-m", "disable"];
}
