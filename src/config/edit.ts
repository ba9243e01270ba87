import { parse, patch } from "@decimalturn/toml-patch";

/** The file's text with one top-level setting changed, or taken out if `value` is undefined. All else stays as written. */
export function withSetting(text: string, key: string, value: unknown): string {
  const table: Record<string, unknown> = parse(text);
  const written = Object.keys(table).find((name) => name.toLowerCase() === key);
  if (written && value !== undefined) return patch(text, { ...table, [written]: value });
  if (written) {
    // The library would take the comments above it too. So the value is first made one that fits a line.
    const mark = crypto.randomUUID();
    return patch(text, { ...table, [written]: mark }).replace(new RegExp(`^.*=[^=]*${mark}[^\\n]*\\n?`, "m"), "");
  }
  if (value === undefined) return text;

  // A new key goes above every table, commented-out ones too, or uncommenting one would take the key in.
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const line = `${key} = ${JSON.stringify(value)}${newline}`;
  const example = new RegExp(`^# ${key} = .*\\r?\\n`, "m").exec(text);
  const firstTable = text.search(/^[#\s]*\[/m);
  const isAboveTables = example && (firstTable < 0 || example.index < firstTable);
  const at = isAboveTables ? example.index + example[0].length : (/^#:schema.*\r?\n/.exec(text)?.[0].length ?? 0);
  return text.slice(0, at) + line + text.slice(at);
}
