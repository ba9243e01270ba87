import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { RPCHandler } from "@orpc/server/message-port";
import type { CallContext } from "../api/operation";
import { build } from "../common/build";
import { MusterError, messageOf } from "../common/errors";
import { overridesIn } from "../config/overrides";
import { linkExecutable, linkSocketFolder, type Paths } from "../config/paths";
import { takeLock } from "../host/libc";
import { Log } from "../host/log";
import { diskFullAdvice, isDiskFull } from "../store/patient-writes";
import { followRewired } from "../upkeep/rewire";
import { Calls } from "./calls";
import { buildFeatures, type Features } from "./features";
import { replayMissedHooks } from "./missed-hooks";
import { settleRestored } from "./restored";
import { buildRouter } from "./router";
import { serve } from "./server";

type Purpose = { isForStopping?: boolean };

function followConfig({ config, log, events, login }: Features): void {
  const { log_level: pinned } = overridesIn(process.env);
  const apply = () => {
    log.level = config.current(pinned ? { log_level: pinned } : {}).log_level;
  };
  apply();
  config.start();
  config.changed.on(() => {
    const { problem } = config;
    apply();
    log[problem ? "warn" : "info"](problem ?? "config reloaded");
    events.commit({ type: problem ? "config.rejected" : "config.reloaded", problem });
    if (!problem) void login.refresh();
  });
}

const firstFrameMs = 250;
const firstFrameCalls = ["events.watch", "viewers.look"];

/** Sessions' statuses and a UI that is opening go first. Any other call gets the whole daemon. */
function afterFirstFrame(calls: Calls, startTheRest: () => void): void {
  const timer = setTimeout(start, firstFrameMs);
  const unsubscribe = calls.begun.on((name) => firstFrameCalls.includes(name) || start());
  function start(): void {
    clearTimeout(timer);
    unsubscribe();
    startTheRest();
  }
}

/** Runs the daemon in this process. Resolves to true once it serves, or to false if another holds the lock. */
export const runDaemon = (paths: Paths, purpose: Purpose): Promise<boolean> =>
  startDaemon(paths, purpose).catch((error) => {
    throw isDiskFull(error) ? new MusterError(diskFullAdvice(paths.state)) : error;
  });

async function startDaemon(paths: Paths, purpose: Purpose): Promise<boolean> {
  try {
    mkdirSync(paths.run, { recursive: true, mode: 0o700 });
    chmodSync(paths.run, 0o700);
  } catch (error) {
    throw new MusterError(
      `Cannot write to ${paths.state}: ${messageOf(error)}. Set MUSTER_HOME to a folder of your own.`,
    );
  }
  if (!takeLock(paths.lock)) return false;
  process.chdir("/");
  linkSocketFolder(paths);
  linkExecutable(paths);
  // The store holds prompts and variables. SQLite gives its side files the same mode.
  writeFileSync(paths.database, "", { flag: "a", mode: 0o600 });

  const log = new Log(paths.log);
  process.on("unhandledRejection", log.failure("a background task"));
  process.on("uncaughtException", log.failure("a callback"));
  const features = buildFeatures(paths, log, purpose);
  const { tmux, panes, events, reconciler, lifecycle, courier, login, db } = features;
  void login.get();
  followConfig(features);
  courier.start();
  replayMissedHooks(features);

  const signalledFile = paths.signalled;
  const { isNew } = await tmux.connect();
  if (isNew && existsSync(signalledFile)) lifecycle.forgiveShutdown(Number(readFileSync(signalledFile, "utf8")));
  rmSync(signalledFile, { force: true });
  await settleRestored(features);
  await reconciler.start();
  if (!purpose.isForStopping) features.viewers.start();

  let isStopping = false;
  async function stop({ isSignalled = false } = {}): Promise<void> {
    if (isStopping) return;
    isStopping = true;
    server.stopListening();
    if (isSignalled) await server.drain();
    reconciler.stop();
    try {
      log.info("daemon stopping");
      features.fleet.save();
      events.commit({ type: "daemon.stopped" });
      await Promise.race([tmux.close({ endServers: panes.isCurrent && panes.count === 0 }), Bun.sleep(2000)]);
      db.close();
    } finally {
      process.exit(0);
    }
  }

  const router = buildRouter(features, stop);
  const calls = new Calls(features);
  const handler = new RPCHandler<CallContext>(router, { clientInterceptors: [calls.guard] });
  const server = serve(handler, calls, features);
  if (!purpose.isForStopping)
    afterFirstFrame(calls, () => {
      const starts: Record<string, () => unknown> = {
        "pull requests": () => features.watcher.start(),
        // A run that is due would be skipped for a row that is about to go.
        jobs: () => features.finishCleanUps().then(() => features.runner.start()),
        skills: () => features.skills.start(),
        "the workday": () => features.workday.start(),
        insight: () => features.insight.start(),
        "the fleet": () => features.fleet.start(router),
        plugins: () => features.plugins.start(router, calls.guard),
        "the web console": () => features.web.start((port, context) => handler.upgrade(port, { context })),
        "restarts after an update": () => followRewired(features),
      };
      // The daemon already serves, so one that fails must take neither the others nor the waiting call with it.
      for (const [name, start] of Object.entries(starts)) Promise.try(start).catch(log.failure(`starting ${name}`));
    });
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"] as const) {
    process.on(signal, () => {
      void stop({ isSignalled: true });
      writeFileSync(signalledFile, String(Date.now()));
    });
  }
  log.info("daemon started", { pid: process.pid, version: build.version });
  events.commit({ type: "daemon.started", pid: process.pid, version: build.version });
  return true;
}
