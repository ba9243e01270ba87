import { expect, jest, test } from "bun:test";
import { tmpdir } from "node:os";
import { isAlive } from "../../test/support/world";
import { runSetup } from "./setup-script";

test("a setup that hangs is ended after 15 minutes, with what it started", async () => {
  const said = Promise.withResolvers();
  jest.useFakeTimers();
  const repo = { dir: tmpdir(), settings: { setup: "sleep 1000 & echo $!; wait" } };
  const running = runSetup(repo.dir, repo, { env: { PATH: "/usr/bin:/bin" }, onOutput: said.resolve });
  const child = Number(await said.promise);
  jest.advanceTimersByTime(15 * 60_000 - 1);
  const wasAlive = isAlive(child);
  jest.advanceTimersByTime(1);
  jest.useRealTimers();
  await expect(running).rejects.toThrow("it took over 15 minutes");
  expect([wasAlive, isAlive(child)]).toEqual([true, false]);
});
