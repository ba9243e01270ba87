import { createSignal, onCleanup } from "solid-js";
import { problemOf } from "../../client/ui-wording";
import { type Choice, Picker } from "./picker";

type Props = {
  title: string;
  verb: string;
  placeholder: string;
  search(words: string): Promise<Choice[]>;
  typingPauseMs: number;
  /** What to say when there are no words, and nothing to list. */
  ifBlank?: string;
  progress?: string;
};

/** A picker whose list is too long to hold, and is searched by the daemon. Only the latest answer counts. */
export function SearchPicker(props: Props) {
  const [answer, setAnswer] = createSignal<{ found: Choice[]; problem?: string; ifNone?: string }>();
  let timer: Timer | undefined;
  onCleanup(() => clearTimeout(timer));

  function search(words: string, delayMs = props.typingPauseMs): void {
    clearTimeout(timer);
    setAnswer(undefined);
    const own = setTimeout(async () => {
      const latest = await props.search(words).then(
        (found) => ({ found, ifNone: words.trim() ? undefined : props.ifBlank }),
        (error) => ({ found: [], problem: problemOf(error), ifNone: "" }),
      );
      if (timer === own) setAnswer(latest);
    }, delayMs);
    timer = own;
  }
  search("", 0);

  return (
    <Picker
      title={props.title}
      verb={props.verb}
      placeholder={props.placeholder}
      choices={answer()?.found ?? []}
      onQuery={search}
      ifNone={answer() ? answer()?.ifNone : props.progress || "Searching…"}
      problem={answer()?.problem}
    />
  );
}
