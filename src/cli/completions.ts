// Each shell's script only passes the words on, so what is offered comes from the commands' own definitions.
import { Argument, type Command } from "commander";
import { dial } from "../client/connection";
import { findPaths } from "../config/paths";
import { write } from "../host/output";
import { print } from "./output";

const scripts = {
  bash: `_muster() {
  local word typed=$2
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v word %q "$word"
    [[ $word == "$typed"* ]] && COMPREPLY+=("$word")
  done < <(muster complete-word -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  return 0
}
complete -o default -F _muster muster`,
  zsh: `#compdef muster
_muster() {
  local -a offered
  offered=(\${(f)"$(muster complete-word -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offered )); then compadd -a offered; else _files; fi
}
if [[ $funcstack[1] == _muster ]]; then _muster; else compdef _muster muster; fi`,
  fish: `function __muster_words
    set -l typed (commandline -ct)
    set -l offered (muster complete-word -- (commandline -opc)[2..-1] "$typed" 2>/dev/null)
    if set -q offered[1]
        printf '%s\\n' $offered
    else
        __fish_complete_path "$typed"
    end
end
complete -c muster -f -a '(__muster_words)'`,
};

/** It starts no daemon, so that Tab is never slow. */
async function sessionNames(): Promise<string[]> {
  const connection = await dial(findPaths().socket, 1000).catch(() => undefined);
  return (await connection?.api.sessions.list())?.map(({ name }) => name) ?? [];
}

const notSessions = /^muster (new|section|job|fleet (invite|machines|revoke|request))\b/;
const pathOf = (command: Command): string =>
  command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name();

async function offeredAfter(program: Command, before: string[], typed: string): Promise<string[]> {
  let [command, position] = [program, 0];
  let awaited: Command["options"][number] | undefined;
  for (const word of before) {
    const inner = position === 0 && !awaited ? command.commands.find((one) => one.name() === word) : undefined;
    if (!inner && !awaited && !word.startsWith("-")) position++;
    command = inner ?? command;
    awaited = awaited
      ? undefined
      : command.options.find(({ long, short, required }) => required && [long, short].includes(word));
  }
  if (awaited) return /<session>/.test(awaited.flags) ? sessionNames() : (awaited.argChoices ?? []);
  const help = command.createHelp();
  if (typed.startsWith("-")) return help.visibleOptions(command).flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0 && position === 0) return help.visibleCommands(command).map((one) => one.name());
  const argument = command.registeredArguments[position];
  const isSession = /^(name|session|pull)$/.test(argument?.name() ?? "") && !notSessions.test(pathOf(command));
  return isSession ? sessionNames() : (argument?.argChoices ?? []);
}

export function addCompletionCommands(program: Command): void {
  program
    .command("completions")
    .description("print the script that completes commands, options and session names")
    .addArgument(new Argument("<shell>").choices(Object.keys(scripts)))
    .action((shell: keyof typeof scripts, _options, command: Command) =>
      print(command, { script: scripts[shell] }, () => scripts[shell]),
    );

  program
    .command("complete-word", { hidden: true })
    .argument("[words...]")
    .action(async (words: string[]) =>
      write((await offeredAfter(program, words.slice(0, -1), words.at(-1) ?? "")).map((word) => `${word}\n`).join("")),
    );
}
