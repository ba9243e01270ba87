import { expect, test } from "bun:test";
import { projectRoot } from "../support/world";

// It mounts a disk of its own, and reads /proc.
if (process.platform === "linux")
  test("a short campaign, with every kind of fault, breaks no promise", async () => {
    const size = "--seed 3 --sessions 8 --faults 10 --messages 100".split(" ");
    const { stdout, stderr, exitCode } = await Bun.$`sh soak/run.sh ${process.execPath} ${size}`
      .cwd(projectRoot)
      .nothrow()
      .quiet();
    expect(exitCode, `${stdout.subarray(stdout.indexOf("| Breach"))}${stderr}`).toBe(0);
    expect(stdout.toString().match(/^\| (Kill|Stop|Fill|Pause|Flood) /gm)).toHaveLength(9);
    expect(Number(/\| delivered \| (\d+)/.exec(stdout.toString())[1])).toBeGreaterThan(70);
  }, 240_000);
