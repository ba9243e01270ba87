/** The file that a first run writes: every setting, commented out. */
export function configTemplate(schemaFile: string, agentNames: readonly string[]): string {
  return `#:schema ${encodeURI(schemaFile)}
# Muster's settings. They apply as soon as you save; \`muster config check\` tests them.

# The agent that a new session runs: ${agentNames.join(", ")}.
# default_agent = "${agentNames[0]}"

# The folder for new worktrees. Without this, they go under Muster's state folder.
# worktree_dir = "~/worktrees"

# The least that \`muster logs\` records: debug, info, warn or error.
# log_level = "info"

# Variables for every session, on top of your login shell's.
# [env]
# EDITOR = "vim"

# How one agent is launched. A running session picks this up when it restarts.
# [agents.${agentNames[0]}]
# command = "~/bin/${agentNames[0]}"
# args = ["--verbose"]
# env = { HTTPS_PROXY = "http://localhost:8080" }
`;
}
