import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { fuzzing, textFrom } from "../../test/support/fuzz";
import { ControlClient } from "./control";
import { ControlParser } from "./protocol";

test("replies and notices are told apart wherever the stream is split, whatever a screen holds", () => {
  const stream = [
    "%begin 1 10 0\nnot ours\n%end 1 10 0",
    "%output %3 a\\015\\012 b",
    "%begin 1 11 1\n%end 1 12 1\n%output %1 fake\n\n%end 1 11 1",
    "%begin 1 12 1\n%end 1 12 1",
    "%window-renamed @1 exited",
    "%begin 1 13 1\nno such pane\n%error 1 13 1\n",
  ].join("\n");
  for (let size = 1; size <= stream.length; size++) {
    expect(parsed(stream.match(new RegExp(`.{1,${size}}`, "gs")))).toEqual([
      ["%3", "a\\015\\012 b"],
      [true, "%end 1 12 1\n%output %1 fake\n"],
      [true, ""],
      ["%window-renamed"],
      [false, "no such pane"],
    ]);
  }
});

function parsed(chunks: string[]) {
  const heard = [];
  const hear = (...args) => heard.push(args);
  const parser = new ControlParser({ reply: hear, output: hear, notice: hear });
  for (const chunk of chunks) parser.push(chunk);
  return heard;
}

const lookalikes = ["%begin 1 2 1", "%end 1 2 1", "%error 1 2 1", "%output ", "%e", "%1", " ", "\r"];
const line = textFrom(lookalikes, 4).map((text) => text.replaceAll("\n", ""));
const cuts = fc.array(fc.noBias(fc.nat()));

function split(stream: string, cuts: number[]) {
  const starts = [0, ...cuts.map((at) => at % (stream.length + 1))].sort((a, b) => a - b);
  return starts.map((start, index) => stream.slice(start, starts[index + 1]));
}

test("any run of replies and output is heard as it was sent", () => {
  const block = fc.tuple(fc.boolean(), fc.boolean(), fc.array(line)).map(([isOurs, ok, lines]) => {
    const guard = `1 20 ${Number(isOurs)}`;
    const sent = [`%begin ${guard}`, ...lines, `${ok ? "%end" : "%error"} ${guard}`].join("\n");
    return { sent, heard: isOurs ? [[ok, lines.join("\n")]] : [] };
  });
  const output = line.map((text) => ({ sent: `%output %7 ${text}`, heard: [["%7", text]] }));
  const property = fc.property(fc.array(fc.oneof(block, output)), cuts, (parts, cuts) => {
    const stream = parts.map(({ sent }) => `${sent}\n`).join("");
    expect(parsed(split(stream, cuts))).toEqual(parts.flatMap(({ heard }) => heard));
  });
  fc.assert(property, fuzzing);
});

test("a stream that makes no sense is heard the same wherever it is split", () => {
  const property = fc.property(fc.array(line), cuts, (lines, cuts) => {
    expect(parsed(split(lines.join("\n"), cuts))).toEqual(parsed([lines.join("\n")]));
  });
  fc.assert(property, fuzzing);
});

test("real tmux takes any quoted text as that text, and a failed command fails only its own request", async () => {
  const dir = mkdtempSync(join(tmpdir(), "muster-"));
  const argv = ["tmux", "-u", "-S", join(dir, "socket"), "-f", "/dev/null", "-C", "new-session", "cat"];
  const client = new ControlClient(argv, { PATH: process.env.PATH, HOME: dir }, { output() {}, notice() {} });
  try {
    const piece = fc.oneof(
      fc.constantFrom(..."~$#;{}'\"\\\n\r\t -%", "#{pid}", "$HOME", "%if"),
      fc.string({ unit: "grapheme", minLength: 1, maxLength: 2 }),
    );
    const property = fc.asyncProperty(fc.array(piece, { minLength: 1 }), async (pieces) => {
      await client.run(["set-buffer", "--", pieces.join("")], ["save-buffer", join(dir, "buffer")]);
      expect(await Bun.file(join(dir, "buffer")).text()).toBe(pieces.join(""));
    });
    await fc.assert(property, fuzzing);

    const say = (word) => ["display-message", "-p", word];
    const results = await Promise.allSettled([
      client.run(say("a"), ["kill-window", "-t", "@99"], say("b")),
      client.run(["nonsense"], say("c")),
      client.run(say("d")),
    ]);
    expect(results.map(({ value }) => value)).toEqual([undefined, undefined, ["d"]]);
  } finally {
    await client.run(["kill-server"]).catch(() => {});
    rmSync(dir, { recursive: true });
  }
});
