import type { InputRenderable } from "@opentui/core";
import { createEffect } from "solid-js";
import { harmless } from "../../common/text";
import { paint } from "./theme";

type Props = { value: string; placeholder?: string; isFocused?: boolean; onInput(value: string): void };

/** One line of editable text. */
export function Input(props: Props) {
  let input: InputRenderable | undefined;
  createEffect(() => {
    const { value } = props;
    if (input && input.value !== value) input.value = value;
  });
  return (
    <input
      ref={input}
      flexGrow={1}
      maxLength={10_000}
      selectable={false}
      placeholder={harmless(props.placeholder ?? "")}
      focused={props.isFocused ?? true}
      onInput={(value) => value !== props.value && props.onInput(value)}
      textColor={paint("text")}
      focusedTextColor={paint("text")}
      cursorColor={paint("accent")}
      placeholderColor={paint("text_muted")}
      backgroundColor={paint("panel")}
      focusedBackgroundColor={paint("selection_bg")}
    />
  );
}
