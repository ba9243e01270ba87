import { expect, test } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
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
    const heard = [];
    const hear = (...args) => heard.push(args);
    const parser = new ControlParser({ reply: hear, output: hear, notice: hear });
    for (let start = 0; start < stream.length; start += size) parser.push(stream.slice(start, start + size));
    expect(heard).toEqual([
      ["%3", "a\\015\\012 b"],
      [true, "%end 1 12 1\n%output %1 fake\n"],
      [true, ""],
      ["%window-renamed"],
      [false, "no such pane"],
    ]);
  }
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
    await fc.assert(property, { seed: 4, numRuns: 300 });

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
