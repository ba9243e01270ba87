import { forEachChild, parse, type Redirect, type SyntaxNode, type WordPart } from "unbash";
import { checkVariable } from "./outward";
import { Programs } from "./programs";
import { deny, type Needs, type Scope } from "./terms";
import { type Argument, argumentOf } from "./words";

/** Syntax that does nothing beyond what its children do. */
const inert = new Set(
  `Statement CompoundList Pipeline AndOr Subshell BraceGroup Redirected If Elif While Case CaseItem Negation Time
   SingleQuoted DoubleQuoted AnsiCQuoted Glob BraceExpansion Literal HereString HereDocDelimiter
   FileDescriptor`.split(/\s+/),
);

// zsh ties `path` and its like to PATH.
const isOwnVariable = (name: string) =>
  /^(LC_ALL|LANG|TZ|NO_COLOR|[a-z][a-z\d_]*)$/.test(name) &&
  !/(path|_proxy)$|^(commands|functions|.*aliases)$/.test(name);

// To bash's grammar these are plain text, but zsh evaluates $~name and $name[index].
const zshExpansion = /\$([~=^+[]|\w+\[)/;

/** A part's text, without what is quoted from the shell or is judged as a script of its own. */
function ownText(part: WordPart): string {
  if (part.type === "DoubleQuoted") return part.parts.map(ownText).join("");
  return part.type === "Literal" || part.type === "SimpleExpansion" || part.type === "Glob" ? part.text : " ";
}

/** Denies a command line unless every part of it is allowed, and adds to `needs` what it takes. */
export function judgeShell(commandLine: string, scope: Scope, needs: Needs): void {
  const programs = new Programs(scope, needs, (source) => visit(parse(source)));

  function assign(name: string): void {
    checkVariable(name);
    if (!isOwnVariable(name)) needs.add("run", `setting ${name}`);
  }

  function redirect({ operator, target }: Redirect): void {
    if (!target) deny("a redirect has no target");
    const file = argumentOf(target);
    if (operator.endsWith("&") && /^(\d|-)$/.test(file.text)) return;
    if (file.isExact && file.text === "/dev/null") return;
    if (operator !== "<") programs.write(file);
    // The shell itself connects for /dev/tcp.
    else if (!file.isExact || /^\/dev\/(tcp|udp)/.test(file.text)) deny(`input from ${file.text} cannot be checked`);
  }

  function isUnderstood(node: SyntaxNode): boolean {
    switch (node.type) {
      case "Script":
        if (node.errors?.[0]) deny(`the command could not be parsed: ${node.errors[0].message}`);
        return true;
      case "Command": {
        const args = node.args.map(
          (arg): Argument =>
            arg.type === "Word" ? argumentOf(arg) : { text: arg.text, isExact: false, mayHideFlag: true },
        );
        if (node.name) programs.judge([argumentOf(node.name), ...args]);
        return true;
      }
      case "Assignment":
        assign(node.name);
        return !node.index;
      case "For":
        assign(node.name.value);
        return true;
      case "Redirect":
        redirect(node);
        return true;
      case "HereDoc":
        // Shells differ on whether a continued line can spell the delimiter.
        return node.closing !== undefined && (node.delimiter?.quoted === true || !node.body.text.includes("\\\n"));
      case "CommandExpansion":
      case "ProcessSubstitution":
        return node.script !== undefined;
      // Subscripts and operators can evaluate a variable's value as code.
      case "SimpleExpansion":
      case "ParameterExpansion":
        return /^\$(\w+|[?#$]|\{\w+\})$/.test(node.text);
      case "Word":
        return !zshExpansion.test(node.parts?.map(ownText).join("") ?? node.text);
      case "HereDocBody":
        return !zshExpansion.test(node.parts?.map(ownText).join("") ?? "");
      default:
        return inert.has(node.type);
    }
  }

  function visit(node: SyntaxNode): void {
    // A command's words and redirects take effect before it does.
    if (node.type === "Command") forEachChild(node, visit);
    if (!isUnderstood(node)) needs.add("run", `shell syntax that can run code (${node.type})`);
    if (node.type === "For" || node.type === "While") programs.repeat(() => forEachChild(node, visit));
    else if (node.type !== "Command") forEachChild(node, visit);
  }

  if (/[\0\r]/.test(commandLine)) deny("the command holds a control character");
  visit(parse(commandLine));
}
