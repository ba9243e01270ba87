import { type Accessor, createEffect, For, type JSX, onMount, type ParentProps, Show } from "solid-js";
import { type Live, useUi } from "../ui";

export function Page(
  props: ParentProps<{ title: string; note?: JSX.Element; actions?: JSX.Element; isFull?: boolean }>,
) {
  const { store } = useUi();
  let heading: HTMLHeadingElement | undefined;
  createEffect(() => {
    document.title = `${store.inbox.length > 0 ? `(${store.inbox.length}) ` : ""}${props.title} · Muster`;
  });
  // So that a screen reader announces the new page, and Tab starts from its top.
  onMount(() => heading?.focus({ preventScroll: true }));
  return (
    <div class="scroller">
      <div class="page" classList={{ full: props.isFull }}>
        <header>
          <div class="grow">
            <h1 ref={heading} tabindex="-1">
              {props.title}
            </h1>
            <div class="note">{props.note}</div>
          </div>
          <div class="actions">{props.actions}</div>
        </header>
        {props.children}
      </div>
    </div>
  );
}

export const Section = (props: ParentProps<{ title: string }>) => (
  <section>
    <h2>{props.title}</h2>
    {props.children}
  </section>
);

export const Empty = (props: ParentProps<{ title: string }>) => (
  <div class="empty">
    <strong>{props.title}</strong>
    <p>{props.children}</p>
  </div>
);

export const Loaded = <T,>(props: { live: Live<T>; children: (value: Accessor<NonNullable<T>>) => JSX.Element }) => (
  <Show
    when={props.live.value}
    fallback={
      <p class="problem" role="alert">
        {props.live.problem}
      </p>
    }
  >
    {(value) => props.children(value)}
  </Show>
);

export const Rows = <T,>(props: { each: readonly T[]; ifNone?: JSX.Element; children: (entry: T) => JSX.Element }) => (
  <Show when={props.each.length > 0} fallback={props.ifNone}>
    <ul class="rows">
      <For each={props.each}>{(entry) => <li>{props.children(entry)}</li>}</For>
    </ul>
  </Show>
);

/** Other people choose these addresses, so only a web page's becomes a link. */
export const Outward = (props: ParentProps<{ url?: string | null }>) => (
  <Show when={/^https?:\/\/\S+$/.test(props.url ?? "")} fallback={props.children}>
    <a href={props.url ?? ""} target="_blank" rel="noopener noreferrer">
      {props.children}
    </a>
  </Show>
);

export const Facts = (props: { each: (string | null | undefined)[][] }) => (
  <dl class="facts">
    <For each={props.each.filter(([, value]) => value)}>
      {([label, value]) => (
        <div>
          <dt>{label}</dt>
          <dd>
            <Outward url={value}>{value}</Outward>
          </dd>
        </div>
      )}
    </For>
  </dl>
);

/** Joins the parts that there are, for a row's second line. */
export const dotted = (...parts: unknown[]): string => parts.filter(Boolean).join(" · ");
