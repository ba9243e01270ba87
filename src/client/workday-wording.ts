// The ledger and the day, as both the CLI and the TUI word them.
import { oneLine } from "../common/text";
import type { Api } from "../daemon/api-types";
import { timeInWords } from "./wording";

export type ItemDetail = Awaited<ReturnType<Api["ledger"]["show"]>>;
export type Today = Awaited<ReturnType<Api["workday"]["status"]>>;

export function describeItem({ id, state, moves, url, text, session, links, history }: ItemDetail): string[] {
  const facts = [
    ["Id", id],
    ["State", moves.length > 0 ? `${state}; can go to ${moves.join(", ")}` : state],
    ["Address", url],
    ["Held by", session],
    ...links.map(({ type, item }) => [type, item]),
  ];
  const past = history.map(
    ({ at, by, what, detail }) => `${timeInWords(at)}  ${by}: ${what}${detail && `\n${detail.replace(/^/gm, "    ")}`}`,
  );
  return [
    ...facts.flatMap(([label = "", value]) => (value ? `${label?.padEnd(14)}${value}` : [])),
    ...(text ? ["", text] : []),
    "",
    ...past,
  ];
}

/** Each heading with its lines. */
export function describeToday({ isOn, needsYou, inFlight, done, problems, standUp }: Today): [string, string[]][] {
  const listed = (lines: Today["done"], ifNone: string) =>
    lines.length > 0 ? lines.map(({ id, text }) => `${id}  ${oneLine(text)}`) : [ifNone];
  const off = isOn
    ? []
    : ["The workday is off, so no source is read. `muster config set workday.enabled true` turns it on."];
  const sections: [string, string[]][] = [
    ["Needs you", listed(needsYou, "Nothing.")],
    ["In flight", listed(inFlight, "Nothing.")],
    ["Done since the last workday began", listed(done, "Nothing yet.")],
    ["Stand-up draft", standUp ? standUp.split("\n") : []],
    ["Notes", [...problems, ...off]],
  ];
  return sections.filter(([, lines]) => lines.length > 0);
}
