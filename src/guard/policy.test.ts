import { afterAll, expect, test } from "bun:test";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { realPath } from "../cli/guard-hook";
import { withoutCredentials } from "./credentials";
import { decide } from "./policy";

const root = mkdtempSync(join(tmpdir(), "muster-policy-"));
const workspace = join(root, "work");
mkdirSync(join(workspace, "src"), { recursive: true });
mkdirSync(join(root, "other"));
symlinkSync(join(root, "other"), join(workspace, "out"));
symlinkSync(join(root, "missing"), join(workspace, "dangling"));
afterAll(() => rmSync(root, { recursive: true }));

const tools = {
  reading: ["Read"],
  harmless: ["Agent"],
  shell: ["Bash"],
  editing: ["Write"],
  patching: ["patch"],
  escapes: ["isolation"],
  settings: [".agent"],
  allowsIn: "PreToolUse" as const,
};
const decision = (may, name, input) =>
  decide({ name, input }, { may, workspace, cwd: workspace, executables: ["/state/bin/muster"], tools, realPath });

const levels = [[], ["edit"], ["run"], ["edit", "run", "push", "draft"]];
const outcomes = {
  read: ["allow", "allow", "allow", "allow"],
  edit: ["deny", "pass", "deny", "pass"],
  run: ["deny", "deny", "pass", "pass"],
  asked: ["pass", "pass", "pass", "pass"],
  never: ["deny", "deny", "deny", "deny"],
};

const lines = (text) => text.trim().split(/\n\s*/);
const commands = {
  read: [
    ...lines(String.raw`
      ls -la src/*.ts | head -5 && (cd src; wc -l *) 2>/dev/null
      /bin/cat "$(git rev-parse --show-toplevel)/README.md" 2>&1
      for file in a b; do grep -n "x$" "$file"; done
      diff <(sort a) <(sort -u b | uniq -c)
      git -C src --no-pager log --oneline -5 -- '*.ts'
      git diff $(git merge-base main HEAD)
      git branch -a; git stash list; git remote -v; git show HEAD@{1}
      rg --pretty -n 'git push' src/*.ts
      find . -name '*.ts' -print0 | xargs -0 grep -l gh
      sed -n '1,20p;/^a[bc]/p' a | sed -E 's|a|b|g'
      LC_ALL=C sort < a
      printf '%s\n' "$HOME"; [ -f a ] || echo no
      /state/bin/muster --json ls`),
    "muster report - <<'END'\n$(git push) `rm x`\nEND",
    `muster report "$(cat <<'END'\nIt's done) $[1]\nEND\n)"`,
  ],
  edit: lines(`
    echo a > src/new.txt
    cd src && mkdir -p a/b && rm -rf c
    cat a | tee -a b
    git add -A && git commit -m "$(cat message)"
    git merge origin/main
    git mv a b`),
  run: [
    ...lines(`
      npm test
      echo $~x
      echo $x[y]
      ./cat a
      ./muster ls
      PATH=. ls
      path=. ls
      echo $(make)
      ls() { make; }; ls
      sh script.sh
      bash -lc 'make test'
      timeout 5 env CI=1 make
      find . -delete
      find . -exec make {} +
      find . $FLAGS
      rg x *
      rg --pre=make x
      sort -no a b
      sort --out=a b
      uniq a b
      sed -i s/a/b/ a
      sed -n '1w out' a
      sed 's/a/b/e' a
      sed 's/[/]/g;s/w x/y/' a
      sed -e p -e 'e make' a
      printf -v PATH .
      echo $((x))
      ls *(e:make:)
      ls | xargs sort
      curl -s http://127.0.0.1/`),
    `echo \${x@P}`,
    "cat <<END\n$(make)\nEND",
  ],
  never: lines(String.raw`
    git push
    /usr/bin/git -C . pu\sh origin
    git -c alias.x=push x
    git up
    git diff --output=a
    git log --ext-diff
    git grep -Omake x
    git diff $FLAGS
    git rebase -x make main
    git config core.pager make
    git branch -D main
    git -C ../other commit -m x
    cd out && git commit -m x
    git mv a .agent
    gh pr merge 1
    echo "$(tea pr merge 1)"
    curl -sd a=b http://127.0.0.1/
    curl --data-binary @a http://127.0.0.1/
    wget --post-data=a http://127.0.0.1/
    sh -c 'ls; git push'
    bash -c "$NEXT"
    echo git push | sh
    eval git push
    env A=b git push
    env -i make
    env -u GIT_ALLOW_PROTOCOL make
    echo push | xargs git
    sudo -u me nice glab mr merge
    find . -exec sh -c 'git push' ';'
    unset GIT_ALLOW_PROTOCOL
    MUSTER_SESSION= muster ls
    muster daemon stop
    $PROGRAM push
    {git,push}
    echo a > ../a
    echo a > ~/a
    echo a >& out/a
    echo a > $FILE
    echo a >> .git/config
    cd .. && touch a
    mv out in && touch in/a
    cp -t .. a
    rm /dev/null
    cat < /dev/tcp/127.0.0.1/1
    echo "unfinished
    echo $(ls ;; ls)`),
};

const patch = (...headers) => ({ command: ["*** Begin Patch", ...headers, "*** End Patch"].join("\n") });
const refusedFiles = ["../a", "out/a", "out/../a", "dangling", ".git/hooks/x", "src/.AGENT/settings.json", "", 7];

test.each([
  ...Object.entries(commands).flatMap(([need, all]) => all.map((command) => [need, "Bash", { command }])),
  ["read", "Read", { file_path: "/etc/hosts" }],
  ["read", "mcp__muster__propose", {}],
  ["asked", "Agent", {}],
  ["edit", "Write", { file_path: join(workspace, "src/new/a.ts") }],
  ["edit", "patch", patch("*** Add File: a", "+*** Add File: ../a")],
  ...refusedFiles.map((file_path) => ["never", "Write", { file_path }]),
  ["never", "patch", patch("*** Update File: a", "  *** Move to: ../a")],
  ["never", "patch", patch()],
  ["never", "Agent", { isolation: "remote" }],
  ["never", "Bash", { command: ["ls"] }],
  ["never", "WebFetch", {}],
  ["never", "mcp__slack__post", {}],
])("%s: %s %j", (need, name, input) => {
  expect(levels.map((may) => decision(may, name, input).kind)).toEqual(outcomes[need]);
});

test("every round of a loop is judged, with its condition", () => {
  const kind = (command) => decision(["edit", "run"], "Bash", { command }).kind;
  mkdirSync(join(workspace, "down"));
  symlinkSync(join(root, "other"), join(workspace, "down/down"));
  expect(kind("for i in 1 2; do touch a; mv b c; done")).toBe("deny");
  expect(kind("while touch a; do cd out; done")).toBe("deny");
  expect(kind("for i in 1 2 3; do touch a; cd down; done")).toBe("deny");
  expect(kind(`for i in 1 2 3; do touch a; cd ${workspace}/src; done`)).toBe("pass");
});

test.each([
  ["loops", (inner) => `${"for i in a; do while true; do ".repeat(30)}cd src; ${inner}${"; done".repeat(60)}`, "allow"],
  ["wrappers", (inner) => `${"nice eval ".repeat(60)}${inner}`, "pass"],
])("%s are judged 60 deep", (_, around, harmless) => {
  const kind = (inner) => decision(["run"], "Bash", { command: around(inner) }).kind;
  expect([kind("ls"), kind("git push")]).toEqual([harmless, "deny"]);
});

test("a denial says why, what to do instead, and who pushes", () => {
  const reason = (may) => JSON.stringify(decision(may, "Bash", { command: "git push" }));
  expect(reason([])).toMatch(/never pushes.*`muster propose`/);
  expect(reason([])).not.toContain("Muster itself");
  expect(reason(["draft"])).toMatch(/Muster itself pushes.*draft/);
});

test("services' tokens are taken out, and models' keys stay", () => {
  const gone = ["GH_TOKEN", "HOMEBREW_GITHUB_API_TOKEN", "SLACK_BOT_TOKEN", "JIRA_API_TOKEN", "LINEAR_API_KEY"];
  const kept = ["ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY", "AWS_SECRET_ACCESS_KEY", "MUSTER_HOME"];
  const env = Object.fromEntries([...gone, ...kept].map((name) => [name, "made-up"]));
  expect(Object.keys(withoutCredentials(env))).toEqual(kept);
});
