// What a user does meanwhile, all through the executable: messages, proposals, and putting unsaved work away.
import { pick, random } from "../bench/random";
import { words } from "../bench/words";
import type { Site } from "./site";

export type Sent = { sessionId: string; text: string; isUrgent: boolean; id?: string; refusals: string[] };

const mostTries = 30;
const cues = ["[dialog]", "[dialog]", "[slow]", "[draft]", ...Array(16).fill("")];

export function newMessage(site: Site, number: number): Sent {
  const { id: sessionId, agent } = pick(site.crew);
  if (agent === "shell") return { sessionId, text: `prompt ${number} ${words(3)}`, isUrgent: false, refusals: [] };
  const body = pick([
    words(2),
    words(3),
    "naïve 日本語 'quoted' $HOME; #{pid}",
    `${words(9)}\n\n${words(9)}`,
    words(600),
  ]);
  const cue = number % 25 === 1 ? "[approve]" : pick(cues);
  return { sessionId, text: `${number}${cue} ${body}`, isUrgent: random() < 0.1, refusals: [] };
}

/** A send that fails is made again, as a user would. So one that was queued all the same shows as doubled. */
export async function send(site: Site, message: Sent): Promise<void> {
  const args = ["send", message.sessionId, "-", "--json", ...(message.isUrgent ? ["--now"] : [])];
  while (message.refusals.length < mostTries) {
    const { stdout, stderr } = await site.run(args, { stdin: message.text });
    message.id = stdout && JSON.parse(stdout).id;
    if (message.id) return;
    message.refusals.push(stderr.replace(site.state, "STATE").trim());
    await Bun.sleep(1000);
  }
}

/** Proposes a command, and approves every second one. Either step may be cut short by a fault. */
export async function propose(site: Site, number: number): Promise<void> {
  const isApproved = number % 2 === 0;
  const word = `${isApproved ? "approved" : "unasked"}-${number}`;
  const { stdout } = await site.run(["--json", "propose", "command", `echo ${word} >> ~/performed`]);
  if (stdout) await site.run([isApproved ? "approve" : "reject", JSON.parse(stdout).id]);
}
