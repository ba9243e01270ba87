import { expect, test } from "bun:test";
import { withoutFlags } from "./wording";

test.each([
  ["Choose one with --dir, or leave out --worktree.", "Choose one."],
  ["Say what to do, or name an issue with --issue.", "Say what to do."],
  [
    "Say which repository, with --repo. `muster repo ls` lists them.",
    "Say which repository. `muster repo ls` lists them.",
  ],
  ["It is blocked. Finish that first, or add --force.", "It is blocked. Finish that first."],
  ["the session is limited: until 3pm. Send with --now to try anyway", "the session is limited: until 3pm"],
])("advice about a flag is left out of %j", (said, shown) => {
  expect(withoutFlags(said)).toBe(shown);
});

test.each(["Give it with `muster web --url`.", '"--force" is not a valid branch name.', "It ended with -1."])(
  "%j stays whole",
  (said) => expect(withoutFlags(said)).toBe(said),
);
