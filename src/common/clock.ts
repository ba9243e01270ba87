export type Clock = {
  now(): number;
  /** Returns the function that cancels it. */
  after(delayMs: number, fire: () => void): () => void;
};

export const systemClock: Clock = {
  now: Date.now,
  after(delayMs, fire) {
    const timer = setTimeout(fire, delayMs);
    return () => clearTimeout(timer);
  },
};

export const minuteMs = 60_000;
export const hourMs = 60 * minuteMs;
export const dayMs = 24 * hourMs;

export const iso = (at: number): string => new Date(at).toISOString();
