import { MusterError } from "../common/errors";
import { keepSecret } from "../common/secrets";
import { connectForge } from "../forge";
import type { Commit, Forge, Host, Pull } from "../forge/forge";
import { Recent } from "../forge/shared";
import { tokenFor } from "../forge/tokens";
import type { LoginEnvironment } from "../host/login-environment";
import { settingCommand } from "../repos/settings";
import type { Repo, Repos } from "../repos/store";
import { forgeTracker, linearTracker } from "../tracker";
import type { IssueTracker } from "../tracker/tracker";

export const hostOf = ({ settings: { forge, forge_url: url } }: Repo): Host | undefined =>
  forge === "none" ? undefined : { kind: forge, url };

/** By each forge's address, one repository through which to reach it. */
export const onePerHost = (repos: Repos): Map<string, Repo> =>
  new Map(repos.all().flatMap((repo) => (hostOf(repo) ? [[repo.settings.forge_url, repo]] : [])));

export const noForge = ({ name }: Repo): string =>
  `Muster knows of no forge for ${name}. Name it with ${settingCommand(name, "forge", "github")}, or gitea.`;

/** One connection to each host, so that all of its repositories share its limits. */
export class Forges {
  /** Set by the plugins, which are built on top of this. */
  pluginTracker?: (name: string, repo: Pick<Repo, "name" | "dir">) => IssueTracker;
  private readonly known = new Map<string, Forge>();
  private readonly commits = new Recent<Commit[]>();

  constructor(private readonly login: LoginEnvironment) {}

  of(repo: Repo): Forge {
    const host = this.requireHost(repo);
    const key = `${host.kind} ${host.url}`;
    let asked = 0;
    // It asks again only if it has no token that works, and the user may have put a new one in their profile.
    const token = async () => {
      if (asked++ > 0) await this.login.refresh();
      return this.token(repo);
    };
    const forge = this.known.get(key) ?? connectForge(host, token);
    this.known.set(key, forge);
    return forge;
  }

  /** Asks once for each head. A list without it was made just before or after a push, and is not kept. */
  async commitsOf(repo: Repo, pull: Pull): Promise<Commit[]> {
    const key = `${pull.url} ${pull.headSha}`;
    const commits = this.commits.get(key) ?? (await this.of(repo).commits(pull));
    if (commits.some(({ sha }) => sha === pull.headSha)) this.commits.set(key, commits);
    return commits;
  }

  async trackerOf(repo: Repo): Promise<IssueTracker> {
    const [, plugin] = repo.settings.tracker.split(":");
    if (plugin && this.pluginTracker) return this.pluginTracker(plugin, { name: repo.name, dir: repo.dir });
    if (repo.settings.tracker === "linear") return linearTracker(await this.login.withOwn());
    return forgeTracker(this.requireHost(repo), repo.settings.project, () => this.token(repo));
  }

  async token(repo: Repo): Promise<string> {
    return keepSecret(await tokenFor(this.requireHost(repo), await this.login.withOwn()));
  }

  private requireHost(repo: Repo): Host {
    const host = hostOf(repo);
    if (!host) throw new MusterError(noForge(repo));
    return host;
  }
}
