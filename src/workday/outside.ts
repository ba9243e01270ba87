import { slackChat } from "../chat";
import { minuteMs } from "../common/clock";
import type { LiveConfig } from "../config/live";
import { keepAwake } from "../host/awake";
import type { LoginEnvironment } from "../host/login-environment";
import { waitForNetwork } from "../host/network";
import { type Forges, onePerHost } from "../pulls/forges";
import type { Works } from "../pulls/store";
import type { PullWatcher } from "../pulls/watcher";
import type { Repos } from "../repos/store";
import type { Launcher } from "../sessions/launcher";
import { ticketSources } from "../tracker";
import { confluenceWiki } from "../wiki";
import { type Notifier, notifiersFor } from "./notifiers";
import type { Outside, Services } from "./ports";
import { runSetupStep } from "./setup-steps";

export type OutsideParts = {
  config: LiveConfig;
  login: LoginEnvironment;
  launcher: Launcher;
  repos: Repos;
  forges: Forges;
  works: Works;
  watcher: PullWatcher;
  moreNotifiers(): Notifier[];
};

const networkMs = 3 * minuteMs;

export function realOutside(parts: OutsideParts): Outside {
  const { config, login, repos, forges, works, watcher } = parts;
  // Clients keep what they have learnt, such as names, so they are made again only when the variables change.
  let clients: { stamp: string; services: Pick<Services, "chat" | "wiki" | "tickets"> } | undefined;

  return {
    async services() {
      const env = await login.withOwn();
      const stamp = JSON.stringify(env);
      if (clients?.stamp !== stamp)
        clients = { stamp, services: { chat: slackChat(env), wiki: confluenceWiki(env), tickets: ticketSources(env) } };
      return {
        ...clients.services,
        forges: new Map([...onePerHost(repos)].map(([url, repo]) => [url, forges.of(repo)])),
        notifiers: [...notifiersFor(config.current().alerts, env, clients.services.chat), ...parts.moreNotifiers()],
      };
    },
    watchedPull(url) {
      const work = works.live().find(({ pull }) => pull?.url === url);
      return (work && watcher.summaryOf(work)?.isStale === false && work.pull) || undefined;
    },
    keepAwake: async (seconds) => keepAwake(seconds, await login.get()),
    async awaitNetwork() {
      const isUp = await waitForNetwork([...onePerHost(repos).keys()], networkMs);
      return isUp ? undefined : "there was none after 3 minutes";
    },
    runStep: (step) => runSetupStep(step, parts),
  };
}
