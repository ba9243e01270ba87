import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import { builtInThemes, type Theme, themeSlots } from "../common/theme";
import { readConfigFile, readTable } from "./parse";

const hint = 'must be a colour such as "#7c5cff"';
const colour = z
  .string(hint)
  .trim()
  .toLowerCase()
  .regex(/^#?([\da-f]{3}){1,2}$/, hint)
  .transform((text) => text.replace("#", ""))
  .transform((digits) => `#${digits.length === 3 ? digits.replace(/./g, "$&$&") : digits}`);

const themeFile = z.object({
  name: z.string().trim().min(1).optional(),
  ...Object.fromEntries(themeSlots.map((slot) => [slot, colour])),
});

function readTheme(dir: string, file: string): Theme {
  const result = themeFile.safeParse(readTable(readConfigFile(join(dir, file))));
  if (result.error) throw new Error(result.error.issues.map(({ path, message }) => `${path.join()} ${message}`)[0]);
  const { name = file.slice(0, -".toml".length), ...colours } = result.data;
  return { name: oneLine(name, 40).toLowerCase(), colours: colours as Theme["colours"] };
}

/** The built-in themes and the user's, which replace any of the same name. A broken file costs only itself. */
export function loadThemes(dir: string): { themes: Theme[]; problems: string[] } {
  const themes = new Map(builtInThemes.map((theme) => [theme.name, theme]));
  const problems: string[] = [];
  const attempt = (path: string, read: () => void) => {
    try {
      read();
    } catch (error) {
      problems.push(`${path} is not a valid theme: ${oneLine(messageOf(error))}. Fix or remove it.`);
    }
  };
  attempt(dir, () => {
    for (const file of existsSync(dir) ? readdirSync(dir).sort() : []) {
      if (!/^[^.].*\.toml$/i.test(file)) continue;
      attempt(join(dir, file), () => {
        const theme = readTheme(dir, file);
        themes.set(theme.name, theme);
      });
    }
  });
  return { themes: [...themes.values()], problems };
}
