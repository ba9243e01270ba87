import { expect, test } from "bun:test";
import { negotiate } from "./connect";

test.each([
  [2, 100, "user", "use"],
  [2, 200, "user", "use"],
  [2, 50, "user", "replace"],
  [1, 200, "user", "replace"],
  [3, 50, "user", "refuse"],
  [2, 50, "session", "use"],
  [1, 50, "session", "refuse"],
])(
  "a daemon of protocol %d built at %d, met by a %s of protocol 2 built at 100: %s",
  (protocol, builtAt, caller, verdict) => {
    expect(negotiate({ protocol, builtAt, caller }, { protocol: 2, builtAt: 100 })).toBe(verdict);
  },
);
