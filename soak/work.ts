// A worktree with every kind of unsaved work, which goes to the trash and back while the faults strike.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "../test/support/world";
import type { Site } from "./site";

const name = "work";

export class Work {
  trips = 0;
  private expected: string;

  constructor(private readonly site: Site) {}

  async begin(): Promise<void> {
    const { dir } = await this.site.muster("new", name, "--agent", "shell", "--worktree", "--", "sleep", "infinity");
    const write = (file: string, text = `the text of ${file}\n`) => writeFileSync(join(dir, file), text);
    write(".gitignore", ".env\n");
    for (const file of ["committed", "edited"]) write(file);
    this.site.git("-C", dir, "add", ".");
    this.site.git("-C", dir, "commit", "-qm", "Not pushed");
    write("staged", "as it was staged\n");
    this.site.git("-C", dir, "add", "staged");
    for (const file of ["edited", "staged", "untracked", ".env"]) write(file, `the last text of ${file}\n`);
    this.expected = this.describe(dir);
  }

  /** Either step may fail or be cut short. */
  async archiveAndRestore(): Promise<void> {
    await this.site.run(["archive", name]);
    await this.site.run(["restore", name]);
  }

  /** Restores whatever is still in the trash, and says what is missing, if anything. */
  async recover(): Promise<string | undefined> {
    const { site } = this;
    for (const { id } of await site.muster("trash")) await until(() => site.muster("restore", id));
    const rows = (await site.muster("ls")).filter((session) => session.name.startsWith(name));
    if (rows.length !== 1) return `it has ${rows.length} rows`;
    this.trips++;
    const found = await Promise.try(() => this.describe(rows[0].dir)).catch(String);
    return found === this.expected ? undefined : `it was\n${this.expected}\nand is now\n${found}`;
  }

  private describe(dir: string): string {
    const files = ["committed", "edited", "staged", "untracked", ".env"];
    const git = ["rev-parse HEAD", "status --porcelain --ignored", "diff --cached"];
    return [
      ...files.map((file) => readFileSync(join(dir, file), "utf8")),
      ...git.map((command) => this.site.git("-C", dir, ...command.split(" "))),
    ].join("\n");
  }
}
