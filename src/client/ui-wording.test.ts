import { expect, test } from "bun:test";
import { asUnfinished, withoutFlags } from "./ui-wording";

test.each([
  ["Choose one with --dir, or leave out --worktree.", "Choose one."],
  ["Say what to do, or name an issue with --issue.", "Say what to do."],
  [
    "Say which repository, with --repo. `muster repo ls` lists them.",
    "Say which repository. `muster repo ls` lists them.",
  ],
  ["The orchestrator takes no tasks. Leave out --session.", "The orchestrator takes no tasks."],
  ["Wait, or add --without-checks if this repository has none.", "Wait."],
  ["It is blocked. Finish that first, or add --force.", "It is blocked. Finish that first."],
  ["the session is limited: until 3pm. Send with --now to try anyway", "the session is limited: until 3pm"],
])("advice about a flag is left out of %j", (said, shown) => {
  expect(withoutFlags(said)).toBe(shown);
});

test.each(["Give it with `muster web --url`.", '"--force" is not a valid branch name.', "It ended with -1."])(
  "%j stays whole",
  (said) => expect(withoutFlags(said)).toBe(said),
);

test("only a word that is still being typed is searched for as a start", () => {
  expect(["login café", "login ", '"a phrase"', "log*"].map(asUnfinished)).toEqual([
    "login café*",
    "login ",
    '"a phrase"',
    "log*",
  ]);
});
