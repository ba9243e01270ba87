import { expect, test } from "bun:test";
import { openOn, type Terminal } from "../../support/terminal";
import { matrix, repeatUntil, World } from "../../support/world";

const words = Array.from({ length: 40 }, (_, index) => `word${index}`).join(" ");

async function dragOver(tui: Terminal, first: string, last: string) {
  const [[column, row], end] = [await tui.find(last), await tui.find(first)];
  tui.drag(end, [column + last.length - 1, row]);
}

test("a shell's scrollback holds still, is searched, and copies with wrapped lines joined", async () => {
  await using world = new World();
  world.write("text", `BEGIN ${words} 日本 END\nnext line\n`);
  const tui = await openOn(world, ["a"], { hasMouse: true });
  await world.deliver("a", "cat ../text");
  await dragOver(tui, "BEGIN", "next");
  await tui.until(() => tui.clipboard === `BEGIN ${words} 日本 END\nnext`, tui.clipboard);

  await world.deliver("a", "seq -f 'row %g.' 500");
  await tui.shows("row 500.");
  tui.press("Enter");
  tui.wheel(-1, 80, 10);
  await tui.shows("Scrollback · a");
  tui.wheel(-10, 80, 10);
  await tui.shows(/row 468\..*\n.*┗/);
  const held = tui.screen;
  await world.deliver("a", "echo meanwhile-$((1 + 1))");
  await world.shows("a", "meanwhile-2");
  expect(tui.screen.split("\n").map((line) => line.slice(40))).toEqual(held.split("\n").map((line) => line.slice(40)));
  tui.wheel(20, 80, 10);
  await tui.shows("meanwhile-2");

  tui.wheel(-1, 80, 10);
  await tui.shows("Scrollback");
  tui.type("echo sequence-$((2 + 2))\r");
  await tui.shows("┃sequence-4");

  tui.press("S-PPage");
  await tui.shows("Scrollback");
  tui.type("\x06row 7\r");
  await tui.shows(/row 79\.[\s\S]*match 11 of 11/);
  tui.type("nnN");
  await tui.shows("match 10 of 11");
  tui.type("\x11\x11\x06x\r/begin");
  await dragOver(tui, "word3 ", "END");
  await tui.until(() => tui.clipboard === `${words.slice(words.indexOf("word3"))} 日本 END`, tui.clipboard);
  tui.type("\rq");
  await tui.hides("Scrollback");
  tui.press("PPage");
  await tui.shows("Scrollback");
});

test("the wheel counts while the scrollback is still on its way", async () => {
  await using world = new World();
  const tui = await openOn(world, ["a"], { hasMouse: true });
  await world.deliver("a", "seq -f 'row %g.' 500");
  await tui.shows("row 500.");
  const { pid } = await world.muster("daemon", "status");
  process.kill(pid, "SIGSTOP");
  try {
    tui.wheel(-1, 80, 10);
    await tui.shows("Scrollback · a");
    tui.wheel(-10, 80, 10);
    tui.press("/");
    await tui.shows("Search:");
  } finally {
    process.kill(pid, "SIGCONT");
  }
  await tui.shows(/row 468\..*\n.*┗/);
});

test.each(matrix(["claude"], ["codex"]))("real %s is scrolled, searched and copied from", async (agent) => {
  await using world = new World({ agents: true });
  await world.muster("new", "a", "--agent", agent);
  const tui = await openOn(world, [], { hasMouse: true, rows: 24 });
  // The answer is in capitals, to tell it from the prompt that asks for it.
  for (const cue of [`[[shout: begin ${words} end]]`, ...Array(6).fill("[[say: more]]"), "[[shout: last]]"])
    await world.deliver("a", cue);
  await tui.shows("LAST");
  await world.reach("a", "idle");
  await tui.hides("BEGIN");
  const answer = `BEGIN ${words.toUpperCase()} END`;

  tui.type("\x06BEGIN\r");
  await dragOver(tui, "BEGIN WORD0", "END");
  await tui.until(() => tui.clipboard === answer, tui.clipboard);
  tui.type("q");
  await tui.hides("Scrollback");

  // The agent takes the wheel itself. A drag is Muster's in a preview, and the agent's once it has the keyboard.
  await repeatUntil(
    () => tui.screen.includes("BEGIN"),
    () => tui.wheel(-1, 80, 8),
    150,
  );
  // A last step of the wheel may still move the text.
  await repeatUntil(
    () => tui.clipboard === answer.slice(answer.indexOf("WORD1")),
    () => dragOver(tui, "WORD1 ", "END"),
  );
  tui.press("Enter");
  await tui.shows("back to the list");
  await dragOver(tui, "WORD2 ", "END");
  // Codex leaves out the cell on which a drag ends.
  const isPassedOn = () => tui.clipboard.startsWith(answer.slice(answer.indexOf("WORD2"), -1));
  await (world.tmux("-V") === "tmux 3.2a\n" ? tui.shows(/OSC 52|Copy sent/) : tui.until(isPassedOn));
  await world.deliver("a", "[[say: still here]]");
});
