import { createSignal, onCleanup } from "solid-js";
import { shortPath } from "../../client/wording";
import { Turns } from "../../common/async";
import { bannerFonts, clamp, cycle, worktreeLocations } from "../../common/choices";
import { messageOf } from "../../common/errors";
import { isLight, terminalTheme } from "../../common/theme";
import type { Preferences } from "../../daemon/api-types";
import { Lines } from "../draw/lines";
import { type Line, muted, padded, wrapped } from "../draw/spans";
import { useUi } from "../state/ui";
import { createSubmission, Dialog, dialogWidth } from "./dialog";
import { List } from "./list";

type Value = string | number | boolean;
type Setting = { key: keyof Preferences["settings"]; label: string; values: readonly Value[] };

const themeNames = ({ themes }: Preferences) => [...themes.map(({ name }) => name), terminalTheme];
const onOrOff = [false, true];

const settingsOf = (preferences: Preferences): Setting[] => [
  { key: "theme", label: "Theme", values: themeNames(preferences) },
  { key: "banner_font", label: "Banner font", values: bannerFonts },
  { key: "default_agent", label: "Default agent", values: preferences.agents.map(({ name }) => name) },
  { key: "worktree_location", label: "Worktree location", values: worktreeLocations },
  { key: "single_window", label: "Single-window mode", values: onOrOff },
  { key: "show_group_in_title", label: "Section in tab titles", values: onOrOff },
  { key: "remove_dead_sessions", label: "Remove exited sessions", values: onOrOff },
  { key: "bell", label: "Bell", values: onOrOff },
  { key: "notify", label: "Desktop notifications", values: onOrOff },
  { key: "max_fps", label: "Frames a second (0: any)", values: [0, 30, 60, 120] },
];

/** Each change is written to the config file at once. */
export function Settings() {
  const ui = useUi();
  const [index, setIndex] = createSignal(0);
  const [problem, setProblem] = createSignal("");
  const rows = () => settingsOf(ui.store.preferences);
  const variable = (setting?: Setting) => setting && ui.store.preferences.pinnedBy[setting.key];
  const turns = new Turns();

  function move(step: number): void {
    setProblem("");
    setIndex(clamp(index() + step, 0, rows().length - 1));
  }

  function change(step: number): void {
    const setting = rows()[index()];
    if (!setting || variable(setting)) return;
    const { key, values } = setting;
    // A second key press goes on from the value that the first saved.
    turns
      .take("", () => ui.store.set(key, cycle(values, ui.settings()[key] ?? "", step)))
      .catch((error) => setProblem(messageOf(error)));
  }

  function line(setting: Setting): Line {
    const value = ui.settings()[setting.key];
    const shown = typeof value === "boolean" ? (value ? "on" : "off") : String(value);
    if (variable(setting))
      return {
        left: [
          muted(padded(setting.label, 26)),
          muted(`  ${shown}  `),
          { text: "env", fg: "status_waiting", bold: true },
        ],
      };
    return {
      left: [{ text: padded(setting.label, 26) }, muted("‹ "), { text: shown, fg: "accent", bold: true }, muted(" ›")],
    };
  }

  const footer = () => {
    const name = variable(rows()[index()]);
    return name ? `Set by ${name}. Unset that to change it here.` : `Saved in ${shortPath(ui.store.preferences.file)}`;
  };
  return (
    <Dialog
      title="Settings"
      problem={problem()}
      closeHint="close"
      keys={[
        { keys: "right space enter", hint: "change", run: () => change(1) },
        { keys: "left", run: () => change(-1) },
        { keys: "up k", run: () => move(-1) },
        { keys: "down j", run: () => move(1) },
        { keys: "q ,", run: ui.closeDialog },
      ]}
    >
      <List
        items={rows()}
        index={index()}
        line={line}
        height={rows().length}
        onMove={move}
        onClick={(at) => (at === index() ? change(1) : move(at - index()))}
      />
      <Lines lines={wrapped(footer(), dialogWidth(ui), "text_muted")} width={dialogWidth(ui)} bg="panel_alt" />
    </Dialog>
  );
}

/** The whole UI wears each theme as it is passed. */
export function Themes() {
  const ui = useUi();
  const { problem, submit } = createSubmission();
  const names = () => themeNames(ui.store.preferences);
  const index = () => Math.max(names().indexOf(ui.previewedTheme() ?? ui.settings().theme), 0);
  const goTo = (at: number) => ui.previewedTheme.set(names()[clamp(at, 0, names().length - 1)]);
  const apply = () => submit(() => ui.store.set("theme", names()[index()]));
  onCleanup(() => ui.previewedTheme.set(undefined));

  function line(name: string): Line {
    const bg = ui.store.preferences.themes.find((theme) => theme.name === name)?.colours.bg;
    const kind = bg ? (isLight(bg) ? "light" : "dark") : "your terminal's colours";
    return { left: [{ text: name }, muted(name === ui.settings().theme ? "  ✓" : "")], right: [muted(`${kind} `)] };
  }
  return (
    <Dialog
      title="Theme"
      problem={problem()}
      closeHint="revert"
      keys={[
        { keys: "enter", hint: "apply", run: apply },
        { keys: "up k", run: () => goTo(index() - 1) },
        { keys: "down j", run: () => goTo(index() + 1) },
        { keys: "home", run: () => goTo(0) },
        { keys: "end", run: () => goTo(names().length) },
      ]}
    >
      <List
        items={names()}
        index={index()}
        line={line}
        height={18}
        onMove={(step) => goTo(index() + step)}
        onClick={(at) => (at === index() ? apply() : goTo(at))}
      />
    </Dialog>
  );
}
