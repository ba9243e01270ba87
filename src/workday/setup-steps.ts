import { findAgent } from "../agents/registry";
import { messageOf } from "../common/errors";
import { oneLine } from "../common/text";
import type { SetupStep } from "../config/workday";
import type { LoginEnvironment } from "../host/login-environment";
import { lastLineOf, runBounded } from "../host/script";
import type { Launcher } from "../sessions/launcher";
import { specSchema } from "../sessions/schema";
import { ensureAwsLogin } from "./aws-sso";
import { type Outcome, runUserCommand } from "./user-command";

const loginCheckMs = 30_000;
const commandMs = 5 * 60_000;

export function describeStep(step: SetupStep): string {
  if ("login" in step) return `Check that ${oneLine(step.login)} is logged in`;
  if ("aws_sso" in step) return `Log in to AWS as ${oneLine(step.aws_sso)}`;
  return `Run ${oneLine(step.run, 80)}`;
}

async function checkAgentLogin(name: string, launcher: Launcher): Promise<Outcome> {
  const { checkLogin } = findAgent(name);
  if (!checkLogin)
    return { isOk: false, text: `The login of ${name} cannot be checked. Take this step out of [workday] setup.` };
  const { argv, env } = await launcher.prepare(specSchema.parse({ agent: name }), "/");
  const { code, output, isTimedOut } = await runBounded([...argv.slice(0, 1), ...checkLogin.args], {
    env,
    cwd: "/",
    timeoutMs: loginCheckMs,
  });
  // Its output names the account, and may hold part of a key.
  if (code === 0) return { isOk: true, text: "Logged in." };
  if (checkLogin.loggedOut.test(output))
    return { isOk: false, text: `${name} is not logged in. Run \`${checkLogin.remedy}\`.` };
  const cause = isTimedOut ? "no answer in time" : oneLine(lastLineOf(output)) || "no answer";
  return { isOk: false, text: `Cannot tell whether ${name} is logged in (${cause}). Start it yourself to see why.` };
}

/** Never throws, so that one step cannot stop the next. */
export async function runSetupStep(
  step: SetupStep,
  { launcher, login }: { launcher: Launcher; login: LoginEnvironment },
): Promise<Outcome> {
  try {
    if ("login" in step) return await checkAgentLogin(step.login, launcher);
    const env = await login.get();
    if ("aws_sso" in step) return await ensureAwsLogin(step.aws_sso, env);
    const { isOk, text } = await runUserCommand(["/bin/sh", "-c", step.run], env, commandMs);
    return { isOk, text: text || "Done." };
  } catch (error) {
    return { isOk: false, text: messageOf(error) };
  }
}
