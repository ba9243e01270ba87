import { closeSync, constants, openSync } from "node:fs";

/** The bytes of one line that the kernel keeps for a program that reads whole lines. It drops the rest. */
export const lineLimit = process.platform === "darwin" ? 1023 : 4095;

export async function readsWholeLines(tty: string): Promise<boolean> {
  const descriptor = openSync(tty, constants.O_RDONLY | constants.O_NOCTTY);
  try {
    const settings = await Bun.spawn(["/bin/stty", "-a"], { stdin: descriptor }).stdout.text();
    return /\sicanon\b/.test(settings);
  } finally {
    closeSync(descriptor);
  }
}
