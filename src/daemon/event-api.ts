import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { operation } from "../api/operation";
import { Topic } from "../common/async";
import { limits } from "../common/limits";
import type { Event } from "../store/events";
import { preferences } from "./config-api";
import type { Features } from "./features";

const pageSize = 1000;
const replayBatch = 100;
const cursor = z.int().min(0);

export function eventApi(features: Features) {
  const { events, views, layout } = features;

  /** Yields what `catchUp` yields, then every event from the moment that it finishes. */
  async function* follow(
    catchUp: () => Iterable<Event> | AsyncIterable<Event>,
    signal: AbortSignal | undefined,
  ): AsyncGenerator<Event> {
    const pending: Event[] = [];
    const arrived = new Topic();
    const unsubscribe = events.published.on((event) => {
      if (pending.push(event) > limits.unreadEvents) unsubscribe();
      arrived.emit();
    });
    try {
      yield* catchUp();
      // A reader that has fallen too far behind goes on from its cursor, on a new stream.
      while ((await arrived.until(() => pending.length > 0, { signal })) && pending.length <= limits.unreadEvents)
        yield* pending.splice(0);
    } finally {
      unsubscribe();
    }
  }

  /** Up to the last that is stored now. */
  async function* storedAfter(cursor: number): AsyncGenerator<Event> {
    const last = events.cursor;
    for (
      let batch = events.after(cursor, replayBatch);
      batch.length > 0;
      batch = events.after(batch.at(-1)?.seq ?? last, replayBatch)
    ) {
      for (const event of batch) {
        if ((event.seq ?? 0) > last) return;
        yield event;
      }
      // A reader that keeps up would otherwise have the daemon to itself.
      await setImmediate();
    }
  }

  return {
    /** One page of stored events. */
    list: operation("read")
      .input(z.object({ after: cursor }))
      .handler(({ input }) => events.after(input.after, pageSize)),

    /** Stored events after the cursor, then live ones, fleeting ones included. */
    follow: operation("read")
      .input(z.object({ after: cursor.optional() }))
      .handler(({ input: { after }, signal }) => follow(() => (after === undefined ? [] : storedAfter(after)), signal)),

    /** A snapshot, then live events with none missed in between. */
    watch: operation("read").handler(({ signal, context }) =>
      follow(
        () => [
          {
            type: "snapshot",
            at: new Date().toISOString(),
            seq: events.cursor,
            sessions: [...views.all(), ...features.directory.elsewhere],
            layout: layout.current(),
            inbox: features.inbox.entries(),
            tmuxProgram: features.tmux.first.argv[0],
            preferences: preferences(features, context.overrides),
          },
        ],
        signal,
      ),
    ),
  };
}
