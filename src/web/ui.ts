import { createContext, createEffect, createMemo, createSignal, onCleanup, useContext } from "solid-js";
import { createStore, reconcile } from "solid-js/store";
import type { LiveStore } from "../client/live-store";
import { problemOf } from "../client/ui-wording";
import { Timers } from "../common/async";
import type { Api } from "../daemon/api-types";
import { applyTheme, themeFor, wantsLight } from "./appearance";

export type Me = Awaited<ReturnType<Api["web"]["me"]>>;
export type Ui = ReturnType<typeof createUi>;

/** A signal that outlasts a reload. Empty text takes up no room. */
export function createKept(storage: Storage, key: string) {
  const [text, setText] = createSignal(storage.getItem(key) ?? "");
  createEffect(() => (text() ? storage.setItem(key, text()) : storage.removeItem(key)));
  return [text, setText] as const;
}

export function createUi(store: LiveStore, me: Me) {
  const [toast, setToast] = createSignal<{ text: string; isProblem: boolean }>();
  const [now, setNow] = createSignal(Date.now());
  const [chosenTheme, chooseTheme] = createKept(localStorage, "theme");
  const timers = new Timers();
  setInterval(() => setNow(Date.now()), 30_000);

  function paint(): void {
    const { themes, settings } = store.preferences;
    applyTheme(themeFor({ themes, chosen: chosenTheme(), configured: settings.theme }));
  }
  createEffect(paint);
  wantsLight.addEventListener("change", paint);

  function say(text: string, isProblem = false): void {
    setToast({ text, isProblem });
    timers.set("toast", isProblem ? 15_000 : 4000, () => setToast());
  }

  /** Says how it went: the text that the task returns, or its error. */
  const attempt = (task: (api: Api) => Promise<unknown>): Promise<void> =>
    task(store.api).then(
      (outcome) => (typeof outcome === "string" ? say(outcome) : undefined),
      (error) => say(problemOf(error), true),
    );

  return { store, me, canAct: !me.isReadOnly, now, toast, setToast, attempt, chosenTheme, chooseTheme };
}

export const UiContext = createContext<Ui>();
export const useUi = () => useContext(UiContext) as Ui;

export type Live<T> = { readonly value: T | undefined; readonly problem: string };

/** What `read` returns, read again when what it uses changes, after a reconnection, and on events whose type matches. */
export function createLive<T>(read: (api: Api) => Promise<T>, types?: RegExp, { everyMs = 0 } = {}): Live<T> {
  const { store } = useUi();
  const [state, setState] = createStore<{ value?: T; problem: string }>({ problem: "" });
  const [stale, markStale] = createSignal(undefined, { equals: false });
  const timers = new Timers();
  let [asked, shown] = [0, 0];
  createEffect(() => {
    stale();
    const round = ++asked;
    const show = (next: typeof state) => {
      if (round < shown) return;
      shown = round;
      setState(reconcile(next));
    };
    read(store.api).then(
      (value) => show({ value, problem: "" }),
      (error) => show({ value: store.outage ? state.value : undefined, problem: store.outage ? "" : problemOf(error) }),
    );
  });
  const refresh = () => timers.ensure("read", 150, () => markStale());
  const polling = everyMs ? setInterval(() => document.hidden || refresh(), everyMs) : undefined;
  const unsubscribe = store.heard.on(({ type }) => types?.test(type) && refresh());
  onCleanup(() => {
    unsubscribe();
    clearInterval(polling);
  });
  return {
    get value() {
      return state.value;
    },
    get problem() {
      return state.problem;
    },
  };
}

/** A list whose entries keep their elements, and so their focus and drafts, for as long as they are unchanged. */
export function createKeyed<T>(list: () => T[]): () => T[] {
  return createMemo<T[]>((before) => {
    const known = new Map(before.map((entry) => [JSON.stringify(entry), entry]));
    return list().map((entry) => known.get(JSON.stringify(entry)) ?? entry);
  }, []);
}
