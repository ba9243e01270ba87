import { Timers } from "../common/async";
import { codeOf } from "../common/errors";

const retryMs = 500;
const longestRetryMs = 10_000;

export const isDiskFull = (error: unknown): boolean =>
  ["SQLITE_FULL", "ENOSPC", "EDQUOT"].includes(codeOf(error) ?? "");

export const diskFullAdvice = (folder: string): string => `The disk is full. Make room for ${folder}, then try again.`;

/** Runs it again for as long as it meets a full disk. A listener may fail after a commit, so it must bear being repeated. */
export async function whenRoom<T>(task: () => T | Promise<T>): Promise<T> {
  for (let pauseMs = retryMs; ; pauseMs = Math.min(pauseMs * 1.5, longestRetryMs)) {
    try {
      return await task();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
    await Bun.sleep(pauseMs);
  }
}

/** Makes each write at once or, on a full disk, as soon as there is room. */
export class PatientWrites {
  private readonly timers = new Timers();

  /** Takes the place of one with the same key that still waits. */
  add(key: string, write: () => void): void {
    this.timers.clear(key);
    try {
      write();
    } catch (error) {
      if (!isDiskFull(error)) throw error;
      this.timers.set(key, retryMs, () => this.add(key, write));
    }
  }
}
