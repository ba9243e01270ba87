import { A, useParams } from "@solidjs/router";
import { For } from "solid-js";

/** The name of the view that the address asks for. The first is the default. */
export function useTab<Name extends string>(views: Record<Name, unknown>): () => Name {
  const [params, names] = [useParams(), Object.keys(views) as [Name, ...Name[]]];
  return () => names.find((name) => name === params.tab) ?? names[0];
}

export const Tabs = (props: { label: string; path: string; views: object }) => (
  <nav class="tabs" aria-label={props.label}>
    <For each={Object.keys(props.views)}>
      {(name, at) => (
        <A href={at() === 0 ? props.path : `${props.path}/${name}`} end replace>
          {name}
        </A>
      )}
    </For>
  </nav>
);
