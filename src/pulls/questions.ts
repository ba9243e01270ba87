// What pull requests put in the inbox.

import { oneLine, shortId } from "../common/text";
import type { Answerable, InboxSource } from "../inbox/inbox";
import type { Repos } from "../repos/store";
import type { SessionStore } from "../sessions/store";
import type { Bots } from "./bots";
import type { Landing } from "./landing";
import { whyNotGreen } from "./plan";
import type { Reader } from "./reader";
import type { Repairer } from "./repairs";
import { isBeingRechecked, type Question } from "./standing";
import type { Work, Works } from "./store";
import type { PullWatcher } from "./watcher";

type Parts = {
  repos: Repos;
  sessions: SessionStore;
  works: Works;
  reader: Reader;
  watcher: PullWatcher;
  landing: Landing;
  bots: Bots;
  repairer: Repairer;
};

// A laptop is often offline for a minute or two, and the rows say "stale" meanwhile.
const outageMs = 5 * 60_000;

export function pullQuestions({
  repos,
  sessions,
  works,
  reader,
  watcher,
  landing,
  bots,
  repairer,
}: Parts): InboxSource {
  function ask(work: Work, { kind, text, sha }: Question): Answerable[] {
    const id = shortId("p", work.id, kind, sha, text);
    const session = sessions.tabsOf(work.id)[0];
    if (!session || work.dismissed === id) return [];
    const remedies: Record<Exclude<Question["kind"], "stalled">, [string, Parameters<PullWatcher["look"]>[1]]> = {
      merge: ["merge", (subject) => landing.merge(subject, { sha, withoutChecks: true })],
      ready: [
        "mark ready",
        async () => works.update(work.id, { readySha: sha, mayLift: true }, { type: "pull.ready", sha }),
      ],
      stuck: ["retry", async (subject) => repairer.control(subject.work, "resume")],
      failed: ["retry", async () => {}],
    };
    const dismiss = () => {
      works.update(work.id, { dismissed: id }, { type: "pull.dismissed" });
      watcher.changed.emit();
    };
    const entry = { id, session: session.name, sessionId: session.id, text, detail: work.pull?.url ?? "" };
    if (kind === "stalled") return [{ ...entry, kind: "alert", choices: ["dismiss"], act: dismiss }];
    const [choice, remedy] = remedies[kind];
    const act = (picked: number) => (picked === 0 ? watcher.look(work.id, remedy) : dismiss());
    return [{ ...entry, kind: choice === "retry" ? "alert" : "proposal", choices: [choice, "dismiss"], act }];
  }

  function entries(): Answerable[] {
    const live = works.live();
    const questions = live.flatMap((work) => {
      const { question } = watcher.standingOf(work);
      return question ? ask(work, question) : [];
    });
    const outages = [...reader.outages].flatMap(([url, { since, problem }]): Answerable[] => {
      const isNeeded = live.some(({ gitDir }) => repos.get(gitDir)?.settings.forge_url === url);
      if (!isNeeded || Date.now() - since < outageMs) return [];
      const about = {
        session: new URL(url).host,
        sessionId: "",
        detail: "",
        text: `Pull requests are stale. ${problem}`,
      };
      return [{ id: shortId("a", url), kind: "alert", ...about, choices: ["retry"], act: () => watcher.refresh() }];
    });
    const updates = bots.all().flatMap((update): Answerable[] => {
      const { repo, pull, note, needsUser } = update;
      const id = shortId("p", pull.url, pull.headSha, note);
      if (!needsUser || bots.isMarked(id)) return [];
      const choices = whyNotGreen(isBeingRechecked(pull) ? { ...pull, mergeable: "yes" } : pull, { byUser: true })
        ? ["dismiss"]
        : ["merge", "dismiss"];
      const act = async (picked: number) => {
        if (choices[picked] === "merge") await bots.merge(update, {});
        bots.mark(id, { type: "update.answered", url: pull.url });
        watcher.changed.emit();
      };
      const about = {
        session: repo.name,
        sessionId: "",
        detail: pull.url,
        text: `#${pull.number} ${oneLine(pull.title)}: ${note}`,
      };
      return [{ id, kind: "proposal", ...about, choices, act }];
    });
    return [...questions, ...updates, ...outages];
  }

  return { changed: watcher.changed.or(sessions.changed), entries };
}
