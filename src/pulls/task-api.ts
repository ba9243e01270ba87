import { z } from "zod";
import { findAgent } from "../agents/registry";
import { operation } from "../api/operation";
import { MusterError, messageOf } from "../common/errors";
import { slug } from "../common/text";
import type { LiveConfig } from "../config/live";
import { argument } from "../config/values";
import type { LoginEnvironment } from "../host/login-environment";
import { cleanText } from "../messages/text";
import { repoWish } from "../repos/api";
import type { Repo, Repos } from "../repos/store";
import { printableName, specSchema } from "../sessions/schema";
import type { Issue } from "../tracker/tracker";
import { isFor, pullToContinue } from "./existing";
import { type Forges, hostOf } from "./forges";
import { nameFor, type TaskRequest, type Tasks } from "./tasks";

type Parts = { config: LiveConfig; login: LoginEnvironment; repos: Repos; forges: Forges; tasks: Tasks };

export const taskSpec = specSchema.pick({ model: true, effort: true, options: true, env: true, autoApprove: true });

const mostAtOnce = 50;

const newTask = taskSpec.extend({
  prompt: z.string().optional(),
  issue: z.string().trim().min(1).max(500).optional(),
  pr: z.string().trim().min(1).max(500).optional(),
  name: printableName.optional(),
  branch: argument.optional(),
  repos: z.array(repoWish).min(1).max(mostAtOnce),
  agents: z.array(z.string()).max(mostAtOnce).default([]),
  dryRun: z.boolean().default(false),
});

/** An issue's address holds its key. */
const keyIn = (typed: string) =>
  /\/issue\/([a-z][a-z\d]*-\d+)/i.exec(typed)?.[1] ?? typed.replace(/^(?:.*\/issues\/)?(\d+)(?:[/#?].*)?$/, "#$1");

export function taskApi({ config, login, repos, forges, tasks }: Parts) {
  async function issueOf(repo: Repo, typed: string) {
    const issue = await (await forges.trackerOf(repo)).get(
      repo.settings.tracker.startsWith("plugin:") ? typed : keyIn(typed),
    );
    if (typed.includes("/issues/") && !typed.toLowerCase().startsWith(issue.url.toLowerCase()))
      throw new MusterError(`That issue is not in ${repo.name}. Choose its repository with --repo.`);
    return issue;
  }

  /** It is only advice, so a forge that cannot be asked holds nothing up. */
  async function earlierWorkOn(issue: Issue, repo: Repo): Promise<string[]> {
    const open = hostOf(repo)
      ? await forges
          .of(repo)
          .allOpen(repo.settings.project)
          .catch(() => [])
      : [];
    const match = open.find((pull) => isFor(issue, pull));
    return match
      ? [`#${match.number} is already open for ${issue.key}. \`muster task --pr ${match.number}\` goes on with it.`]
      : [];
  }

  return {
    /** One session for each repository and agent. All are checked before any is started. */
    start: operation("control")
      .input(newTask)
      .handler(
        async ({
          input: { prompt: words, issue: key, pr, name, branch, repos: wishes, agents: names, dryRun, ...choices },
          context,
        }) => {
          if (!words?.trim() && !key && !pr)
            throw new MusterError("Say what to do, or name an issue with --issue.", "usage");
          const settings = config.current(context.overrides);
          const prompt = words?.trim() ? cleanText(words).trim() : undefined;
          const agents = [
            ...new Set((names.length > 0 ? names : [settings.default_agent]).map((agent) => findAgent(agent).name)),
          ];
          if (branch && agents.length > 1)
            throw new MusterError("Two agents cannot share one branch. Leave out --branch.", "usage");
          if (pr && (branch || agents.length > 1 || wishes.length > 1))
            throw new MusterError(
              "A pull request has one branch. With --pr, give one agent, one repository and no --branch.",
              "usage",
            );
          const found = new Map<string, Repo>();
          for (const wish of wishes)
            await repos.configure(wish, {}, { dryRun: true }).then((repo) => found.set(repo.gitDir, repo));
          const [first] = found.values();
          const issue = first && key ? await issueOf(first, key) : undefined;
          const existing =
            first && pr ? await pullToContinue(forges.of(first), first, pr, await login.get()) : undefined;
          const title = existing?.pull.title ?? issue?.title ?? prompt?.split("\n", 1)[0] ?? "";
          const stem = name ?? nameFor(issue ? `${issue.key} ${title}` : title);
          const requests = [...found.values()].flatMap((repo) =>
            agents.map((agent): TaskRequest => {
              const parts = [stem, found.size > 1 && slug(repo.name), agents.length > 1 && agent];
              const spec = specSchema.parse({ ...choices, agent });
              // An issue of the forge is known by its number only in its own repository.
              const own =
                issue && (repo === first || repo.settings.tracker !== "forge")
                  ? issue
                  : issue && { ...issue, key: issue.url };
              const place = existing ? { branch: existing.pull.branch, fixing: { start: existing.start } } : { branch };
              return { repo, spec, name: parts.filter(Boolean).join("-"), title, prompt, issue: own, ...place };
            }),
          );
          const planned = await Promise.all(
            requests.map((request) => tasks.start(request, settings, { dryRun: true })),
          );
          const warnings = new Set(await Promise.all([...found.values()].map((repo) => tasks.whyNoPull(repo))));
          const result = {
            started: dryRun ? planned : [],
            failures: [] as string[],
            warnings: [...warnings].flatMap((text) => (text ? `No pull request can be opened yet. ${text}` : [])),
          };
          if (issue && first && !pr) result.warnings.push(...(await earlierWorkOn(issue, first)));
          for (const request of dryRun ? [] : requests) {
            const repo = await repos.configure({ dir: request.repo.dir });
            await tasks.start({ ...request, repo }, settings).then(
              (started) => {
                result.started.push(started);
                if ("isUnfetched" in started && started.isUnfetched && hostOf(repo))
                  result.warnings.push(
                    `${repo.settings.base} could not be fetched, so "${started.name}" starts from the local one.`,
                  );
              },
              (error) => result.failures.push(`${request.name}: ${messageOf(error)}`),
            );
          }
          return result;
        },
      ),

    issues: operation("control")
      .input(z.object({ repo: repoWish, words: z.string().max(200) }))
      .handler(async ({ input }) => {
        const tracker = await forges.trackerOf(await repos.configure(input.repo, {}, { dryRun: true }));
        return (await tracker.search(input.words)).map(({ body: _, ...issue }) => issue);
      }),
  };
}
