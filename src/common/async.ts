/** Runs tasks one after another for each key, and side by side for different keys. */
export class Turns {
  private readonly tails = new Map<string, Promise<unknown>>();

  take<T>(key: string, task: () => Promise<T>): Promise<T> {
    const result = (this.tails.get(key) ?? Promise.resolve()).then(task);
    const tail = result
      .catch(() => {})
      .then(() => {
        if (this.tails.get(key) === tail) this.tails.delete(key);
      });
    this.tails.set(key, tail);
    return result;
  }
}

/** At most one pending timer for each key. */
export class Timers {
  private readonly timers = new Map<string, Timer>();

  set(key: string, delayMs: number, fire: () => void): void {
    this.clear(key);
    const timer = setTimeout(() => {
      this.timers.delete(key);
      fire();
    }, delayMs);
    this.timers.set(key, timer);
  }

  /** Like `set`, but a timer that is already pending stands. */
  ensure(key: string, delayMs: number, fire: () => void): void {
    if (!this.timers.has(key)) this.set(key, delayMs, fire);
  }

  clear(key: string): void {
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
  }
}

/** A topic, to one who needs only to know that it has fired. */
export type Signal = { on(listener: () => void): () => void };

/** A typed list of listeners. */
export class Topic<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  /** Returns the function that unsubscribes. */
  on(listener: (value: T) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Every listener hears, even if one throws, as on a full disk. The first error is then thrown on. */
  emit(value: T): void {
    let failure: { error: unknown } | undefined;
    for (const listener of this.listeners) {
      try {
        listener(value);
      } catch (error) {
        failure ??= { error };
      }
    }
    if (failure) throw failure.error;
  }

  /** A view of two topics, to wait on both. */
  or(other: Signal): Topic {
    const either = new Topic();
    either.on = (listener) => {
      const subscriptions = [this.on(() => listener()), other.on(() => listener())];
      return () => {
        for (const unsubscribe of subscriptions) unsubscribe();
      };
    };
    return either;
  }

  /** Checks `isDone` now and after each emit. Resolves to false on time-out or abort. */
  until(
    isDone: () => boolean,
    { timeoutMs, signal }: { timeoutMs?: number; signal?: AbortSignal } = {},
  ): Promise<boolean> {
    if (isDone()) return Promise.resolve(true);
    if (signal?.aborted) return Promise.resolve(false);
    return new Promise((resolve) => {
      const finish = (done: boolean) => {
        unsubscribe();
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
        resolve(done);
      };
      const giveUp = () => finish(false);
      const unsubscribe = this.on(() => isDone() && finish(true));
      const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs);
      signal?.addEventListener("abort", giveUp);
    });
  }
}

const mostTimerLagMs = 100;

/** Polls for something that sends no notice, such as another process ending. */
export async function pollUntil(isDone: () => boolean | Promise<boolean>, timeoutMs: number): Promise<boolean> {
  let deadline = performance.now() + timeoutMs;
  for (let pause = 1; !(await isDone()); pause = Math.min(pause + 1, 50)) {
    if (performance.now() > deadline) return false;
    const due = performance.now() + pause;
    await Bun.sleep(pause);
    // While this process was suspended, the one that it waits for may have been too.
    const lateMs = performance.now() - due;
    if (lateMs > mostTimerLagMs) deadline += lateMs;
  }
  return true;
}

/** Returns what asks for a run. Asks that come close together, or during a run, share the next. The task must not throw. */
export function coalesced(delayMs: number, task: () => Promise<unknown>): () => void {
  let [isWanted, isRunning] = [false, false];
  async function run(): Promise<void> {
    isRunning = true;
    try {
      while (isWanted) {
        await Bun.sleep(delayMs);
        isWanted = false;
        await task();
      }
    } finally {
      isRunning = false;
    }
  }
  return () => {
    isWanted = true;
    if (!isRunning) void run();
  };
}
