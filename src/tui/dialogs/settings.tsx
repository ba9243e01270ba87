import { onCleanup } from "solid-js";
import { settingInWords, shortPath } from "../../client/wording";
import { bannerFonts, clamp, cycle, worktreeLocations } from "../../common/choices";
import { isLight, themeNames } from "../../common/theme";
import type { Preferences } from "../../daemon/api-types";
import { type Line, muted, padded } from "../draw/spans";
import { useUi } from "../state/ui";
import { createSubmission, Dialog } from "./dialog";
import { List } from "./list";
import { choiceSpans, SettingsList } from "./settings-list";

type Value = string | number | boolean;
type Setting = { key: keyof Preferences["settings"]; label: string; values: readonly Value[] };

const onOrOff = [false, true];

const settingsOf = (preferences: Preferences): Setting[] => [
  { key: "theme", label: "Theme", values: themeNames(preferences.themes) },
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
  const variable = (setting: Setting) => ui.store.preferences.pinnedBy[setting.key];

  async function change(setting: Setting, step: number): Promise<void> {
    const { key, values } = setting;
    if (!variable(setting)) await ui.store.set(key, cycle(values, ui.settings()[key] ?? "", step));
  }

  function line(setting: Setting): Line {
    const shown = settingInWords(ui.settings()[setting.key] ?? "");
    if (variable(setting))
      return {
        left: [
          muted(padded(setting.label, 26)),
          muted(`  ${shown}  `),
          { text: "env", fg: "status_waiting", bold: true },
        ],
      };
    return {
      left: [{ text: padded(setting.label, 26) }, ...choiceSpans(shown)],
    };
  }

  const footer = (setting: Setting) => {
    const name = variable(setting);
    return name ? `Set by ${name}. Unset that to change it here.` : `Saved in ${shortPath(ui.store.preferences.file)}`;
  };
  return (
    <SettingsList
      title="Settings"
      rows={settingsOf(ui.store.preferences)}
      line={line}
      change={change}
      footer={footer}
      closedBy="q ,"
    />
  );
}

/** The whole UI wears each theme as it is passed. */
export function Themes() {
  const ui = useUi();
  const { problem, submit } = createSubmission();
  const names = () => themeNames(ui.store.preferences.themes);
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
