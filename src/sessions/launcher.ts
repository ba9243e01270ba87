import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Launch } from "../agents/definition";
import { findAgent } from "../agents/registry";
import { MusterError } from "../common/errors";
import { oneLine, shellJoin } from "../common/text";
import type { LiveConfig } from "../config/live";
import { expandHome, type Paths } from "../config/paths";
import { joinPaths, type LoginEnvironment } from "../host/login-environment";
import type { Environment } from "../host/run";
import type { Session, Spec } from "./schema";

export type Prepared = Launch & { env: Environment };

/** Turns a stored spec into the exact command and environment of a launch. */
export class Launcher {
  private readonly written = new Map<string, string>();

  constructor(
    private readonly paths: Paths,
    private readonly config: LiveConfig,
    private readonly login: LoginEnvironment,
  ) {}

  /** The login shell's variables, then the config's, then the session's. */
  async environment(spec: Pick<Spec, "agent" | "env">): Promise<Environment> {
    const login = await this.login.get();
    const config = this.config.current();
    const env = { ...login, ...config.env, ...config.agents[spec.agent]?.env, ...spec.env };
    const written = env.PATH?.replace(/\$\{?(PATH|HOME)\b\}?/g, (_, name: string) => login[name] ?? "");
    const PATH = joinPaths(written?.split(":").map(expandHome).join(":"), dirname(this.paths.executable));
    // The config may have been found through a relative MUSTER_HOME, which means nothing in another folder.
    return { ...env, PATH, ...(process.env.MUSTER_HOME && { MUSTER_HOME: this.paths.state }) };
  }

  /** The launch as the agent defines it, whether or not its program is there. */
  async describe(spec: Spec, conversation: Session["conversation"] = null): Promise<Prepared> {
    const agent = findAgent(spec.agent);
    const env = await this.environment(spec);
    const { command, args = [] } = this.config.current().agents[agent.name] ?? {};
    const approving = spec.autoApprove ? agent.flags?.autoApprove : [];
    const starting = spec.start === "new" || conversation ? [] : agent.flags?.[spec.start];
    const launch = agent.launch({
      ...spec,
      args: [...(approving ?? []), ...(starting ?? []), ...spec.args],
      configured: { command: command && expandHome(command), args },
      env,
      conversation: conversation
        ? {
            id: conversation.id,
            exists: conversation.isUsed || agent.transcript?.find(conversation.id, env) !== undefined,
          }
        : undefined,
      hookCommand: (kind) => shellJoin([this.paths.executable, "hook", kind, this.paths.state]),
      filesDir: join(this.paths.agentFiles, agent.name),
    });
    return { ...launch, env };
  }

  /** Like `describe`, with the program's full path. Throws if it is missing. */
  async prepare(spec: Spec, dir: string, conversation: Session["conversation"] = null): Promise<Prepared> {
    const attempt = async () => {
      const launch = await this.describe(spec, conversation);
      const [name = "", ...args] = launch.argv;
      const program = Bun.which(name, { PATH: launch.env.PATH, cwd: dir });
      return { name, prepared: program ? { ...launch, argv: [program, ...args] } : undefined };
    };
    // It may have been installed, and put on PATH, since the login shell was last asked.
    const first = await attempt();
    const { name, prepared } = first.prepared ? first : await this.login.refresh().then(attempt);
    if (prepared) return prepared;
    const { installHint } = findAgent(spec.agent);
    throw new MusterError(
      `Cannot find the program "${oneLine(name)}", or it is not executable. ${installHint}, or set \`command\` under [agents.${spec.agent}] in ${this.paths.config}.`,
    );
  }

  /** It was launched to resume a conversation, of which there is no transcript. */
  async hasLostConversation({ spec, conversation, launch }: Session): Promise<boolean> {
    if (!conversation?.isUsed || launch?.hasWorked) return false;
    return !findAgent(spec.agent).transcript?.find(conversation.id, await this.environment(spec));
  }

  writeFiles(agent: string, { files = {} }: Launch): void {
    for (const [name, content] of Object.entries(files)) {
      const file = join(this.paths.agentFiles, agent, name);
      if (this.written.get(file) === content) continue;
      mkdirSync(dirname(file), { recursive: true });
      // Another session may be reading it.
      writeFileSync(`${file}.new`, content);
      renameSync(`${file}.new`, file);
      this.written.set(file, content);
    }
  }
}
