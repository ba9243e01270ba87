import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { chromiumProgram, launchBrowser, openConsole } from "../../support/browser";
import { ownSessions, TestFleet } from "../../support/fleet";
import { natsProgram } from "../../support/servers";
import { Terminal } from "../../support/terminal";
import { repeatUntil, until } from "../../support/world";

describe.skipIf(!natsProgram)("on an operator's machine", () => {
  test("the terminal UI starts a session elsewhere, answers its question and releases it", async () => {
    await using fleet = await TestFleet.start();
    const far = fleet.machine({ agents: true });
    await fleet.join("far", { world: far, offers: ["--agent", "claude", "--repo", far.repo] });
    await fleet.hub.muster("config", "set", "default_agent", "claude");
    const tui = new Terminal(fleet.hub);
    await tui.shows("Muster");
    tui.type("n");
    await tui.shows(/Machine +◉ here +○ any +○ far/);
    tui.type("ask\t ");
    await tui.shows(/Place +◉ repo/);
    tui.press("BTab", "BTab");
    await tui.shows("▸ Prompt");
    tui.type("[[run: touch answered]]\r");
    await tui.shows(/ask@far +(✱ )?waiting/);
    tui.type("i");
    await tui.shows(/Inbox[\s\S]*touch answered[\s\S]*1 Yes/);
    const { dir } = await far.session("ask");
    await repeatUntil(
      () => existsSync(`${dir}/answered`),
      () => tui.type("1"),
    );
    await tui.escape("Inbox ");
    await tui.shows(/ask@far +idle/);
    // Just after marking it read, the operator would leave any mark alone.
    await Bun.sleep(300);
    tui.type("u");
    await tui.shows(/ask@far +✱ idle/);
    await fleet.hub.muster("stop", "ask@far");
    await tui.shows(/ask@far +✱ stopped/);
    tui.type("d");
    await tui.shows('Release "ask"?');
    expect((await far.session("ask")).unread).toBe(true);
    tui.type("y");
    await tui.shows("Its worktree stays on far");
    expect(await ownSessions(far)).toEqual([]);
  });

  test.skipIf(!chromiumProgram)(
    "the console starts one, types in it, messages it, lists the fleet and releases it",
    async () => {
      await using browser = await launchBrowser();
      await using fleet = await TestFleet.start();
      const far = fleet.machine();
      await fleet.join("far", { world: far, offers: ["--agent", "shell", "--repo", far.repo, "--typing"] });
      const page = await openConsole(browser, fleet.hub);
      page.on("dialog", (dialog) => dialog.accept());
      await page.goto("/sessions/new");
      await page.getByLabel("Name").fill("sh");
      await page.getByLabel("Machine").selectOption("far");
      await page.getByLabel("Agent").selectOption("shell");
      await page.button("Start").click();
      await page.shows("Click to type");
      await page.locator(".xterm").click();
      await page.keyboard.type("echo typed-$((1 + 1))\n");
      await page.shows("typed-2");
      await page.getByRole("textbox", { name: /message/i }).fill("touch sent");
      await page.button("Send").click();
      await until(async () => existsSync(`${(await far.session("sh")).dir}/sent`));
      await page.getByRole("link", { name: "changes" }).click();
      await page.getByRole("main").getByText("sent", { exact: true }).first().waitFor();

      await page.goto("/sessions");
      await page.shows("on far · shell");
      await page.getByRole("link", { name: "Fleet" }).click();
      await page.shows("1 of 4 assigned, 1 running");
      await page.button("Release").click();
      await page.shows(/Kept/);
      await page.shows("No requests");
      expect(page.faults).toEqual([]);
    },
  );
});
