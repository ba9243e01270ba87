import { withoutTokens } from "../common/secrets";
import { oneLine } from "../common/text";
import type { Environment } from "../host/run";
import { lastLineOf, runBounded } from "../host/script";

export type Outcome = { isOk: boolean; text: string };

/** Runs a command from the config in the home folder. `text` is its last line, or why it failed. */
export async function runUserCommand(argv: string[], env: Environment, timeoutMs: number): Promise<Outcome> {
  const { code, output, isTimedOut } = await runBounded(argv, {
    env: withoutTokens(env),
    cwd: env.HOME ?? "/",
    timeoutMs,
  });
  const said = oneLine(lastLineOf(output));
  if (code === 0) return { isOk: true, text: said };
  const ending = code === null ? "was ended by a signal" : `ended with code ${code}`;
  const cause = isTimedOut ? `was stopped after ${timeoutMs / 1000} seconds` : ending;
  return { isOk: false, text: `The command ${cause}${said && ` (${said})`}. Run it yourself to see why.` };
}
