// Every command, in a story that can be told again.
import { buildProgram } from "../../src/cli/program";
import { median } from "../measure";

/** Each step is a line of arguments. `$name` is the id that the step marked `name=` printed. */
const story = (round: number) => `
  ls; inbox; explain first; read first; wait first --for idle; events --after 999999999; logs; daemon status; daemon start
  new a --agent claude; wait a --for idle; fork talker b; rm b; rename a c; stop c; message= send c hello
  messages ls; messages show $message; messages cancel $message; restart c; wait c --for idle; sleep talker --dry-run
  section add s; move c --section s; section ls; section rename s t; section move t 1; section collapse t
  section expand t; section font t; section rm t --yes; rm c
  task look --name t${round}; archive t${round}; trash ls; restore t${round}; pr ls; pr show t${round}; pr pause t${round}
  pr resume t${round}; pr ready linked --dry-run; pr merge linked --dry-run --without-checks; pr cancel t${round} --dry-run
  rm t${round}; purge --all --yes; issues; skills ls; skills install --yes; skills remove --yes
  repo ls; repo show; repo add; repo set base main; repo allow --dry-run; repo rm --dry-run; repo strays
  job add j look --cron @yearly; job ls; job show j; job edit j --cron @monthly; job pause j; job resume j
  job run j --dry-run; job rm j
  status; item= ledger add task work --key k${round}; ledger ls; ledger show $item; ledger link $item part-of task:first
  delegate investigate $item; report $item done; ledger move $item done --force; ledger export --open
  ledger prune --dry-run; ledger sync; morning --dry-run; wake; chores --dry-run; watchdog
  one= propose command true; proposal ls; proposal show $one; two= proposal edit $one :; approve $two
  one= propose slack #general hello; reject $one; one= propose comment $pull hello; answer $one reject
  one= propose review $pull fine --verdict comment; reject $one; one= propose merge $pull; reject $one
  one= propose ticket ENG-1 hello; reject $one; rule= rule add slack #general --text hello --yes; rule ls; rule rm $rule
  up; refresh --dry-run; adopt --dry-run; trust --dry-run; detect; config check; config set bell true; editor
  search bace*; impact; learn run --dry-run; learn ls
  kg add service/s${round}; kg show service/s${round}; kg search service; kg review; kg lint; kg forget person/nobody --dry-run
  plugin ls; plugin rm worklog --yes; plugin add ../worklog --yes; plugin openapi
  web status; web pair; web devices; web off --dry-run
  fleet status; fleet ls; fleet machines; fleet invite far --dry-run; fleet offer; fleet request r --dry-run; fleet leave --dry-run
  service status; service install --dry-run; service uninstall --dry-run
  preflight; doctor; init --recommended --dry-run; import ../other/config.toml --dry-run; uninstall --dry-run; bug-report
  backup= backup take; backup ls; backup restore $backup --dry-run; completions bash; complete-word send f; release-notes
  down --dry-run; daemon stop --dry-run`;

const leaves = (command, path = []): string[] =>
  command.commands.length > 0
    ? command.commands.flatMap((one) => leaves(one, [...path, one.name()]))
    : [path.join(" ")];

/** Milliseconds by command, as the median of the rounds. */
export async function timeCommands(world, known: Record<string, string>, rounds = 3): Promise<Map<string, number>> {
  const names = leaves(await buildProgram([]));
  const samples = new Map<string, number[]>();
  for (let round = 0; round < rounds; round++) {
    const seen = new Set();
    for (const step of story(round)
      .trim()
      .split(/\s*[;\n]\s*/)) {
      const [, label, line] = /^(?:(\w+)= )?(.*)/.exec(step);
      const args = line.split(" ").map((word) => known[word] ?? word);
      const startedAt = performance.now();
      const result = await world.run(label ? ["--json", ...args] : args);
      const ms = performance.now() - startedAt;
      if (result.code !== 0) throw new Error(`muster ${line}: ${result.stderr}${result.stdout.slice(-300)}`);
      if (label && result.stdout) known[`$${label}`] = JSON.parse(result.stdout).id;
      const name = names.find((one) => `${line} `.startsWith(`${one} `));
      const key = `\`${name}${line.includes("--dry-run") ? " --dry-run" : ""}\``;
      if (!seen.has(key)) samples.set(key, [...(samples.get(key) ?? []), ms]);
      seen.add(key);
    }
  }
  return new Map([...samples].map(([key, times]) => [key, median(times)]));
}

/** The commands that have no time among these. `attach` is timed as the terminal UI. */
export async function untimed(times: Map<string, number>): Promise<string[]> {
  const isTimed = (name: string) => times.has(`\`${name}\``) || times.has(`\`${name} --dry-run\``);
  return leaves(await buildProgram([])).filter((name) => name !== "attach" && !isTimed(name));
}
