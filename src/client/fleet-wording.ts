// The fleet, as the CLI and both UIs put it.
import { sentence } from "../common/text";
import type { Api } from "../daemon/api-types";

type Result<Name extends keyof Api["fleet"]> = Awaited<ReturnType<Api["fleet"][Name]>>;
export type RequestRow = Result<"request">;
export type MachineRow = Result<"machines">[number];

export const placeInWords = ({ place }: RequestRow): string =>
  "repo" in place ? `${place.repo}${place.ref ? ` at ${place.ref}` : ""}` : `folder ${place.folder}`;

export function describeRequest({ name, state, machine, reason }: RequestRow): string {
  if (state === "waiting") return sentence(`"${name}" waits for a machine${reason ? `: ${reason}` : ""}`);
  return `"${name}" is ${state} on ${machine}${reason?.startsWith("queued") ? `, and is ${reason}` : ""}.`;
}

export function describeEnded(
  { name, machine, state, isDone, kept, undelivered }: Result<"release">,
  verb: "release" | "move",
): string {
  const done = verb === "move" ? `"${name}" is being placed again.` : `Released "${name}".`;
  return [
    isDone ? done : `"${name}" is ${verb}d as soon as ${machine} answers. \`muster fleet ls\` shows how it stands.`,
    state === "stranded" && `Its agent goes on working on ${machine}, which is revoked, until someone ends it there.`,
    kept && `Its worktree stays on ${machine}, on the branch ${kept.branch}: ${kept.reason}.`,
    ...undelivered.map(
      (id) => `Message ${id} had no receipt, and does not go along. \`muster messages show ${id}\` has its text.`,
    ),
  ]
    .filter(Boolean)
    .join(" ");
}

/** Label and value, for what a machine reports. */
export function machineFacts({ about }: MachineRow): [string, string][] {
  if (!about) return [];
  const { agents, repos, folders, labels, kept, orphans, allowsTyping } = about;
  const facts: [string, string[]][] = [
    ["Agents", agents.map(({ name, version }) => (version ? `${name} ${version}` : name))],
    ...agents.flatMap(({ name, models, efforts, options }): [string, string[]][] => [
      [`${name} models`, models],
      [`${name} efforts`, efforts],
      [`${name} options`, options],
    ]),
    ["Repositories", repos],
    ["Folders", folders],
    ["Labels", labels],
    ["Terminals", [allowsTyping ? "can be typed into" : "can only be watched"]],
    ...kept.map(({ name, repo, branch, reason }): [string, string[]] => [
      "Kept",
      [`"${name}" (${repo}, ${branch}): ${reason}`],
    ]),
    ["Sessions with no request", orphans.sessions],
    ["Stray worktrees", orphans.worktrees],
  ];
  return facts.flatMap(([label, values]): [string, string][] =>
    values.length > 0 ? [[label, values.join(", ")]] : [],
  );
}

/** The places that a new session could be put, for a form. */
export function placesIn(machines: MachineRow[], on: string) {
  const offers = machines.flatMap(({ name, about }) => (about && (on === "any" || on === name) ? about : []));
  const named = (kind: "repos" | "folders") => [...new Set(offers.flatMap((about) => about[kind]))];
  return [
    ...named("repos").map((repo) => ({ label: repo, place: { repo } })),
    ...named("folders").map((folder) => ({ label: `${folder}/`, place: { folder } })),
  ];
}
