import { expect, test } from "bun:test";
import { kinds, machineOf, movesFrom } from "./machines";

test.each(kinds)("the machine of a %s names only its own states, and leads out of a delegation", (kind) => {
  const { open, exits, finished, standings, achievements, afterDelegation } = machineOf(kind);
  const states = { ...open, ...finished };
  expect(Object.keys(states)).toContainValues([...Object.values(states).flat(), ...Object.keys(achievements)]);
  expect(Object.keys(finished)).toContainValues(exits);
  expect(
    Object.values(standings)
      .flat()
      .filter((state) => !(state in open)),
  ).toEqual([]);
  const ends = Object.values(afterDelegation ?? {}).filter((state) => movesFrom(kind, "delegated").includes(state));
  expect(ends).toHaveLength("delegated" in open ? 2 : 0);
});
