// A gigabyte of transcripts: the first scan, with someone typing meanwhile, and then searches and totals.
import { statSync } from "node:fs";
import { claudeRecords, transcriptName } from "../test/support/transcripts";
import { until, type World } from "../test/support/world";
import { processes, withApi } from "./crew";
import { fullHome } from "./home";
import { median, percentile, repeat, residentMb, timed } from "./measure";
import { prompt } from "./peers";
import { Pty } from "./pty";
import { pick, random } from "./random";
import { figure, heading, row } from "./report";
import { vocabulary, words } from "./words";

/** Each turn is a prompt, eight tool calls and an answer. Outputs are of 100 bytes to 60 KB, and one in twenty fails. */
export function fillTranscripts(world: World, totalMb: number): number {
  const outputs = Array.from({ length: 2000 }, () =>
    words(Math.ceil(11 * 600 ** random())).replace(/(.{70}) /g, "$1\n"),
  );
  let bytes = 0;
  while (bytes < totalMb * 1e6) {
    const [id, cwd] = [crypto.randomUUID(), world.path(`project-${Math.floor(random() * 12)}`)];
    const [records, lines] = [claudeRecords(id, cwd), []];
    let at = Date.now() - (1 - bytes / (totalMb * 1e6)) * 28 * 86_400_000 - 3_600_000;
    const next = () => (at += 5000);
    const reply = (block) => records.reply(next(), block, { model: "claude-sonnet-4-5" });
    for (let turns = Math.ceil(random() * 30); turns > 0; turns--) {
      lines.push(records.prompt(next(), words(40)));
      for (let call = 0; call < 8; call++)
        lines.push(
          reply({ type: "tool_use", id: "toolu_1", name: "Bash", input: { command: words(10) } }),
          records.result(next(), pick(outputs), random() < 0.05),
        );
      lines.push(reply({ type: "text", text: words(150) }));
    }
    bytes += statSync(world.write(transcriptName(id, cwd), lines.join(""))).size;
  }
  Bun.spawnSync(["sync"]);
  return bytes / 1e6;
}

export async function measureHistory(): Promise<void> {
  heading("1 GB of transcripts");
  await using world = await fullHome();
  const megabytes = fillTranscripts(world, 1000);
  await world.shell("typed");
  const tui = new Pty([world.program, "attach", "typed"], { env: world.env, cwd: world.repo });
  await tui.see(prompt);
  await Bun.sleep(1000);
  const calm = await tui.echoTimes();

  await withApi(world, async ({ history }) => {
    const scan = async () => Array.fromAsync(await history.scan());
    const known = (await processes(world)).daemon;
    const scanning = timed(scan);
    const reader = await until(async () => (await processes(world)).daemon.find((pid) => !known.includes(pid)));
    let peakMb = 0;
    const sampler = setInterval(async () => {
      const status = await Bun.file(`/proc/${reader}/status`).text().catch(String);
      peakMb = Math.max(peakMb, Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? 0) / 1024);
    }, 50);
    const [busy, scanMs] = await Promise.all([tui.echoTimes(), scanning]);
    clearInterval(sampler);
    row("First scan, for each GB", scanMs / megabytes, " s", 5, `it read ${figure((megabytes / scanMs) * 1000)} MB/s`);
    row("The reader's peak memory", peakMb, " MB", 100);
    row("Key to echo meanwhile, p50", median(busy), " ms", median(calm) * 1.1, `1.1× ${figure(median(calm))} ms`);
    row("Key to echo meanwhile, p99", percentile(busy, 0.99), " ms", 16);
    row("The index", statSync(world.path("muster/history.db")).size / 1e6, " MB");
    row("A scan that finds nothing new", median(await repeat(5, () => timed(scan))), " ms");

    const [common, rare] = [vocabulary[0], vocabulary.at(-5)];
    const queries = [common, rare, `${common} ${rare}`, `"${common} ${vocabulary[1]}"`, "ba*", "bace*", "nowhere"];
    const times = await repeat(queries.length, async (at) =>
      median(await repeat(5, () => timed(() => history.search({ words: queries[at] })))),
    );
    row(`A search, the median of ${queries.length} kinds`, median(times), " ms");
    row("A search, the slowest kind", Math.max(...times), " ms");
  });
  await tui.close();
  for (const command of [["search", vocabulary[9]], ["impact"]])
    row(`\`muster ${command[0]}\``, median(await repeat(5, () => timed(() => world.muster(...command)))), " ms");
  row("Daemon memory after that", residentMb((await processes(world)).daemon.slice(0, 1)), " MB");
}
