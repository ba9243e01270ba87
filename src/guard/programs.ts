import { basename } from "node:path";
import { checkWritable, pathFrom, stepsTo } from "./files";
import { judgeGit } from "./git";
import { checkMuster, checkStaysLocal, checkVariable } from "./outward";
import { onlyReads, readsWithOtherArguments } from "./readers";
import { deny, type Needs, type Scope } from "./terms";
import { type Argument, operandsOf } from "./words";

const shells = /^((ba|da|z|k|a|c|tc|fi)?sh|su|script)$/;
const takesScript = /^(eval|trap|alias|watch|parallel)$/;
const wrappers =
  /^(env|xargs|sudo|doas|command|builtin|exec|nohup|nice|ionice|time|timeout|setsid|stdbuf|flock|busybox|find|npx|bunx|noglob)$/;
const setsVariables = /^(export|unset|declare|typeset|local|readonly|read)$/;
const changesFiles = /^(mkdir|touch|rm|rmdir|tee|mv|cp)$/;

/** Judges the simple commands of one command line, in order. */
export class Programs {
  /** Every folder that the shell may be in by now, unless that cannot be told. */
  private dirs: string[] | undefined;
  /** An earlier step may have put a link where a later one writes. */
  private mayHaveNewLinks = false;
  private readonly judgedScripts = new Set<string>();

  constructor(
    private readonly scope: Scope,
    private readonly needs: Needs,
    private readonly judgeScript: (source: string) => void,
  ) {
    this.dirs = [scope.cwd];
  }

  judge([first, ...args]: Argument[]): void {
    if (!first) return;
    if (!first.isExact || first.text.startsWith("=")) deny(`the program ${first.text} must be written out`);
    if (first.text === "muster" || this.scope.executables.includes(first.text)) return void checkMuster(args);
    const name = basename(first.text);
    // Anything can be called ./cat.
    const isStandard = /^((\/usr)?\/bin\/)?[^/]+$/.test(first.text);
    if (!isStandard) this.needs.add("run", `\`${first.text}\``);
    if (name === "git") this.git(args);
    else if (/^(cd|pushd|popd)$/.test(name)) this.enter(args);
    else if (changesFiles.test(name)) this.changeFiles(name, args);
    else if (!onlyReads(name, args)) {
      this.lookInside(name, args);
      this.needs.add("run", `\`${name}\`${readsWithOtherArguments(name) ? " with these arguments" : ""}`);
    }
  }

  /** Each round of a loop starts from what the last has left. After one that changes nothing, all are alike. */
  repeat(judgeRound: () => void): void {
    let before: string;
    do {
      before = this.state;
      judgeRound();
    } while (this.state !== before);
  }

  write(file: Argument, dirs = this.dirs): void {
    this.needs.add("edit", `writing to ${file.text}`);
    if (!file.isExact || !dirs) deny(`it cannot be told where ${file.text} is. Write its path out`);
    if (this.mayHaveNewLinks) deny(`an earlier step could change where ${file.text} leads. Run that by itself`);
    for (const dir of dirs) checkWritable(file.text, dir, this.scope);
  }

  /** Stands for all that a judgement depends on. It never goes back, and can change only a few dozen times. */
  private get state(): string {
    return `${this.dirs?.length} ${this.mayHaveNewLinks}`;
  }

  private changeFiles(name: string, args: Argument[]): void {
    const flag = args.find(({ text }) => /^-./.test(text) && !(name === "cp" ? /^-[fv]+$/ : /^-[afprRv]+$/).test(text));
    if (flag) deny(`it cannot be told what \`${name} ${flag.text}\` would change`);
    for (const file of operandsOf(args)) this.write(file);
    this.mayHaveNewLinks ||= name === "mv";
  }

  private git(args: Argument[]): void {
    const { name, isReading, dirs, rest } = judgeGit(args);
    if (isReading) return;
    this.needs.add("edit", `\`git ${name}\``);
    const places = dirs.reduce(within, this.dirs);
    if (!places?.every((dir) => stepsTo(dir, this.scope)))
      deny(`\`git ${name}\` may run only in this session's workspace`);
    if (name === "mv") for (const file of operandsOf(rest)) this.write(file, places);
    this.mayHaveNewLinks ||= name !== "add" && name !== "commit";
  }

  private enter([dir, ...more]: Argument[]): void {
    // It may fail, or be in a subshell, so the earlier folders remain possible.
    const entered = dir && more.length === 0 ? within(this.dirs, dir) : undefined;
    this.dirs = this.dirs && entered && entered.length < 32 ? [...new Set([...this.dirs, ...entered])] : undefined;
  }

  /** Looks for what is never allowed in a program's arguments, and in the commands that it would run. */
  private lookInside(name: string, args: Argument[]): void {
    checkStaysLocal(name, args);
    if (name === "git") judgeGit(args);
    if (setsVariables.test(name) || name === "env") for (const { text } of args) checkVariable(text);
    if (takesScript.test(name)) this.script(operandsOf(args));
    if (shells.test(name)) this.shell(name, args);
    if (wrappers.test(name)) this.wrapped(name, args);
  }

  private script(words: Argument[]): void {
    if (words.some(({ isExact }) => !isExact)) deny("a command that is given as text must be written out");
    const source = words.map(({ text }) => text).join(" ");
    // Wrappers within wrappers reach the same words by very many ways.
    const key = `${this.state} ${source}`;
    if (this.judgedScripts.has(key)) return;
    this.judgeScript(source);
    this.judgedScripts.add(key);
  }

  private shell(name: string, args: Argument[]): void {
    const at = args.findIndex(({ text }) => /^-(\w*c\w*|-command)$/.test(text));
    const [file] = operandsOf(args);
    if (at >= 0) for (const word of operandsOf(args.slice(at))) this.script([word]);
    else if (!file?.isExact || /^(-|\/dev\/)/.test(file.text) || args[0]?.text === "-s")
      deny(`what \`${name}\` would read from its input cannot be checked`);
  }

  private wrapped(name: string, args: Argument[]): void {
    const program = args.findIndex(({ text }) => !/^(-|\d|\w+=)/.test(text));
    if (name !== "find" && args[program]?.isExact === false)
      deny(`the program that \`${name}\` runs must be written out`);
    const own = program < 0 ? args : args.slice(0, program);
    if (name === "env" && own.some(({ text }) => /^-($|[^-u]|u.|-.)/.test(text)))
      deny("`env` may only set variables, or unset them with -u NAME");
    // Each has options of its own, so any word may be the program. A further wrapper's words are among these.
    for (const [at, { text }] of args.entries()) {
      const inner = basename(text);
      if (inner === "env" && name !== "env") return void this.lookInside(inner, args.slice(at + 1));
      if (!wrappers.test(inner)) this.lookInside(inner, args.slice(at + 1));
    }
  }
}

function within(dirs: string[] | undefined, { text, isExact }: Argument): string[] | undefined {
  return isExact && !/^[-+~=]|(^|\/)\.\.(\/|$)/.test(text) ? dirs?.map((dir) => pathFrom(dir, text)) : undefined;
}
