import { existsSync, statSync } from "node:fs";
import { harmless } from "../common/text";
import { findPaths } from "../config/paths";
import type { LogRecord } from "../host/log";
import { write } from "../host/output";

const pollMs = 200;

function inWords(line: string): string {
  try {
    const { at, level, message, ...fields }: LogRecord = JSON.parse(line);
    const details = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
    return harmless(`${at} ${level.padEnd(5)} ${message}${details.join("")}`);
  } catch {
    return harmless(line); // Cut short by a crash or a full disk.
  }
}

/** Reads the file itself, since the log matters most when the daemon cannot start. */
export async function printLogs({ follow, asJson }: { follow?: boolean; asJson: boolean }): Promise<void> {
  const { log } = findPaths();
  let offset = 0;
  let inode: number | undefined;

  async function printFrom(file: string): Promise<void> {
    const bytes = existsSync(file) ? Buffer.from(await Bun.file(file).slice(offset).arrayBuffer()) : Buffer.alloc(0);
    const whole = bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    offset += whole.length;
    write(asJson ? whole.toString() : whole.toString().replace(/[^\n]+/g, inWords));
  }

  do {
    const current = statSync(log, { throwIfNoEntry: false })?.ino;
    if (current !== inode) {
      // The rest of the file that was rotated away.
      await printFrom(`${log}.1`);
      [inode, offset] = [current, 0];
    }
    await printFrom(log);
  } while (follow && (await Bun.sleep(pollMs).then(() => true)));
}
