import { userInfo } from "node:os";
import { isAbsolute } from "node:path";
import { pollUntil } from "../common/async";
import { minuteMs } from "../common/clock";
import { messageOf } from "../common/errors";
import { keepSecretsIn, withoutTokens } from "../common/secrets";
import type { Log } from "./log";
import type { Environment } from "./run";

const shellTimeoutMs = 10_000;
// A profile may fail only for a while, as just after a boot.
const retryDelaysMs = [5000, minuteMs, 10 * minuteMs];

// What a desktop or SSH login gives a shell before its profile runs. All else belongs to
// whichever terminal, project or agent happened to start the daemon.
const fromLogin =
  /^(HOME|USER|LOGNAME|SHELL|PATH|LANG|LANGUAGE|LC_\w+|TZ|TMPDIR|TERMINFO(_DIRS)?|SSH_AUTH_SOCK|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|XDG_\w+|ZDOTDIR|WSL_\w+|(https?|all|no)_proxy|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|MUSTER_HOME)$/;

// These describe the shell that was asked, not the session that will run.
const fromTheProbe =
  /^(_|PWD|OLDPWD|SHLVL|PS1|TERM|TERM_PROGRAM\w*|TMUX|TMUX_PANE|COLUMNS|LINES|MUSTER_RESOLVING_ENVIRONMENT)$/;

function pick(env: Record<string, string | undefined>, keep: (name: string) => boolean): Environment {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value !== undefined && keep(name) ? [[name, value]] : [])),
  );
}

export function baseEnvironment(): Environment {
  return {
    SHELL: userInfo().shell?.startsWith("/") ? String(userInfo().shell) : "/bin/sh",
    LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
    ...pick(process.env, (name) => fromLogin.test(name)),
  };
}

/** Relative entries are dropped: they would run programs from the session's own folder. */
export function joinPaths(...paths: (string | undefined)[]): string {
  return [...new Set(paths.flatMap((path) => path?.split(":") ?? []).filter((dir) => isAbsolute(dir)))].join(":");
}

async function askShell(base: Environment): Promise<Environment> {
  const mark = crypto.randomUUID();
  // Interactive too, since many people extend PATH in .bashrc or .zshrc.
  const shell = Bun.spawn([base.SHELL ?? "/bin/sh", "-l", "-i", "-c", `echo ${mark}; /usr/bin/env -0; echo ${mark}`], {
    env: { ...base, TERM: "dumb", MUSTER_RESOLVING_ENVIRONMENT: "1" },
    cwd: "/",
    stdio: ["ignore", "pipe", "ignore"],
    detached: true,
  });
  // The `timeout` option would count the time for which both were suspended.
  const hasEnded = () => shell.exitCode !== null || shell.signalCode !== null;
  void pollUntil(hasEnded, shellTimeoutMs).then(() => shell.kill("SIGKILL"));
  // A profile may leave behind a process that holds the pipe, so reading stops at the second mark.
  const read = async () => {
    let output = "";
    for await (const chunk of shell.stdout.pipeThrough(new TextDecoderStream())) {
      output += chunk;
      const [, listing, rest] = output.split(`${mark}\n`);
      if (rest !== undefined) return listing;
    }
  };
  const listing = await Promise.race([read(), shell.exited.then(() => Bun.sleep(500))]);
  if (!listing) throw new Error("it ended or timed out before listing its variables");
  return Object.fromEntries(listing.split("\0").flatMap((entry) => (entry ? [entry.split(/=(.*)/s, 2)] : [])));
}

/** The login shell's variables, with the daemon's own PATH entries added. Asked for once, until refreshed. */
export class LoginEnvironment {
  private asked?: Promise<void>;
  private env?: Environment;
  private retry?: Timer;

  constructor(private readonly log: Pick<Log, "warn">) {}

  /** For whatever Muster runs: agents, git and its hooks, scripts and gates. */
  async get(): Promise<Environment> {
    return withoutTokens(await this.whole());
  }

  /** For Muster's own requests. It has the daemon's variables too, since a token may have been set only for whatever started it. */
  async withOwn(): Promise<Environment> {
    return { ...(process.env as Environment), ...(await this.whole()) };
  }

  refresh(): Promise<Environment> {
    this.asked = undefined;
    return this.get();
  }

  private async whole(): Promise<Environment> {
    this.asked ??= this.ask(retryDelaysMs);
    await this.asked;
    return this.env ?? {};
  }

  /** After a failure the last answer stands. Nobody waits for a retry. */
  private async ask([delayMs, ...laterDelaysMs]: number[]): Promise<void> {
    const base = baseEnvironment();
    const answer = await askShell(base).catch((error) =>
      this.log.warn("could not read the login shell's environment", { shell: base.SHELL, cause: messageOf(error) }),
    );
    clearTimeout(this.retry);
    if (!answer && delayMs) this.retry = setTimeout(() => this.ask(laterDelaysMs), delayMs).unref();
    const login = answer ?? this.env ?? base;
    for (const env of [login, process.env]) keepSecretsIn(env);
    this.env = { ...pick(login, (name) => !fromTheProbe.test(name)), PATH: joinPaths(login.PATH, base.PATH) };
  }
}
