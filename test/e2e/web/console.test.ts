import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { source as axe } from "axe-core";
import { chromiumProgram, launchBrowser, openConsole, sizes } from "../../support/browser";
import { addClerk, heard } from "../../support/clerk";
import { startFakeSlack } from "../../support/fake-slack";
import { startPushService } from "../../support/push-service";
import { openOn } from "../../support/terminal";
import { addConversation } from "../../support/transcripts";
import { repeatUntil, until, World } from "../../support/world";

describe.skipIf(!chromiumProgram)("in Chromium", () => {
  let browser: Awaited<ReturnType<typeof launchBrowser>>;
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser.close());

  const screenShows = (page, text) => page.locator(".xterm-rows").getByText(text).first().waitFor();

  test.each(["desktop", "phone"])(
    "at %s size: allow real Claude Code, type to it, approve a proposal, and outlast the daemon",
    async (size) => {
      await using slack = startFakeSlack();
      await using world = new World({ agents: true, env: slack.env });
      const page = await openConsole(browser, world, sizes[size]);
      await page.shows("Nothing waits for you");
      await world.muster("new", "a", "--prompt", "[[run: touch allowed]]");
      await page.shows("Bash: touch allowed");
      await page.button("Yes").click();
      await until(() => world.file("repo/allowed") !== undefined);
      await world.reach("a", "idle");

      await page.getByRole("link", { name: "Sessions" }).click();
      await page.getByRole("link", { name: "claude" }).click();
      await screenShows(page, "scripted model");
      await page.locator(".xterm").click();
      await page.keyboard.type("[[shout: typed é]]");
      await screenShows(page, "typed é]]");
      await (size === "phone" ? page.button("Enter").tap() : page.keyboard.press("Enter"));
      await screenShows(page, "TYPED É");

      await page.getByLabel("Message", { exact: true }).fill("[[shout: after the crash]]");
      await world.killDaemon();
      await page.shows("cannot be reached");
      await world.muster("propose", "slack", "#general", "done");
      await page.getByText("cannot be reached").waitFor({ state: "hidden" });
      await page.button("Send").click();
      await screenShows(page, "AFTER THE CRASH");
      await page.getByLabel("Receipts").getByText("after the crash").waitFor();
      await page.getByLabel("Receipts").getByText("delivered").waitFor();

      await page.getByRole("link", { name: "Inbox 1" }).click();
      await page.button("edit").click();
      await page.getByLabel("Its text").fill("done at last");
      await page.reload();
      await page.button("Save").click();
      await page.locator("pre").getByText("done at last").waitFor();
      await page.button("approve").click();
      await page.shows("Nothing waits for you");
      expect([slack.posts.map(({ text }) => text), page.faults]).toEqual([["done at last"], []]);

      await world.muster("web", "revoke", (await world.muster("web", "devices"))[0].id);
      await page.shows("Pair this browser");
      await page.goto(page.link);
      await page.shows("has been used");
    },
  );

  test("a phone leaves the desktop's size alone until it is asked to fit, and its key bar works", async () => {
    await using world = new World();
    const { id } = await world.shell("a");
    const page = await openConsole(browser, world, sizes.phone);
    await page.goto(`/sessions/${id}`);
    await screenShows(page, "$");
    const size = () => world.tmux("display-message", "-p", "-t", `=${id}:`, "#{window_width} #{window_height}").trim();
    expect(size()).toBe("120 40");
    await openOn(world, []);
    const desk = await until(() => size() !== "120 40" && size());
    await until(async () => (await page.locator(".xterm-rows > div").count()) === Number(desk.split(" ")[1]));

    await page.locator(".xterm").tap();
    await page.keyboard.type("echo once >> log; sleep 99\n");
    await world.reach("a", "working");
    await page.button("Ctrl").tap();
    await page.keyboard.type("c");
    await world.reach("a", "idle");
    await page.locator(".frame").hover();
    await page.mouse.wheel(0, -300);
    await page.keyboard.type("#typed");
    await world.shows("a", "$ #typed");
    await page.keyboard.press("Control+u");
    for (const key of ["Up", "Enter"]) await page.button(key).tap();
    await until(() => world.file("repo/log") === "once\nonce\n");
    expect(size()).toBe(desk);

    await page.button("Fit to this screen").tap();
    await until(() => Number.parseInt(size(), 10) < 60);
    await page.getByRole("link", { name: "Today" }).tap();
    await until(() => size() === desk);
    expect(page.faults).toEqual([]);
  });

  test("its terminal keeps Shift+Enter and paste brackets, and copies to the browser; a conversation holds still", async () => {
    await using world = new World();
    const modes = String.raw`\033[?2004h\033[>4;2m`;
    const script = `seq 200; stty raw -echo; printf '${modes}ready'; tail -f ../said & exec cat > ../heard`;
    const say = (text) => appendFileSync(world.path("said"), text);
    say("");
    const { id } = await world.shell("a", "--", "sh", "-c", script);
    const page = await openConsole(browser, world, { permissions: ["clipboard-read", "clipboard-write"] });
    const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
    await page.goto(`/sessions/${id}`);
    await screenShows(page, "ready");
    await page.evaluate(() => navigator.clipboard.writeText("one\ntwo\nthree"));
    say(`\x1b]52;c;${btoa("only watched")}\x07 watched`);
    await screenShows(page, "watched");
    await page.locator(".xterm").click();
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.press(process.platform === "darwin" ? "Meta+v" : "Control+Shift+v");
    await until(
      () => world.file("heard").endsWith("~") && world.file("heard").includes("three"),
      () => JSON.stringify(world.file("heard")),
    );
    const shiftEnter = world.tmux("-V") >= "tmux 3.5" ? "\x1b[27;2;13~" : "\x1b[13;2u";
    expect(world.file("heard")).toBe(`${shiftEnter}\x1b[200~one\rtwo\rthree\x1b[201~`);
    if (world.tmux("-V") >= "tmux 3.3") {
      say(`\x1b]52;c;${Buffer.from("copied é").toString("base64")}\x07`);
      await until(async () => (await clipboard()) === "copied é");
    }

    await page.getByRole("link", { name: "conversation" }).click();
    const conversation = page.getByLabel("Conversation");
    await conversation.getByText("watched").hover();
    await page.mouse.wheel(0, -500);
    await page.shows("Held still");
    say("\r\nlater\r\n");
    await world.shows("a", "later");
    await world.muster("stop", "a");
    await page.button("Start").waitFor();
    expect(await conversation.textContent()).not.toContain("later");
    await page.mouse.wheel(0, 5000);
    await conversation.getByText("later").waitFor();
    expect(page.faults).toEqual([]);
  });

  test("a session is started, commented on once although an answer is lost, stopped, archived and restored", async () => {
    await using world = new World();
    addClerk(world);
    const page = await openConsole(browser, world);
    let isSwallowing = false;
    await page.routeWebSocket(/\/api$/, (own) => {
      const server = own.connectToServer();
      server.onMessage((message) => isSwallowing || own.send(message));
    });
    await page.goto("/sessions/new");
    await page.getByLabel("Name").fill("work");
    await page.getByLabel("Folder").first().fill("/nowhere");
    await page.button("Start").click();
    await page.shows("/nowhere");
    await page.getByLabel("Folder").first().fill(world.home);
    await page.getByLabel("Where").selectOption("worktree");
    await page.button("Start").click();
    await page.shows("is not in a git repository. Choose one.");
    await page.getByLabel("Folder").first().fill(world.repo);
    await page
      .getByLabel("Prompt")
      .fill(
        "do: echo first > made; git add made; git commit -qm 'Make it'; echo second >> made; git mv README.md moved",
      );
    await page.button("Start").click();
    await page.getByRole("link", { name: "progress" }).click();
    await page.shows("Make it");
    await page.getByRole("link", { name: "changes" }).click();
    await page.button("Comment on line 2").click();
    await page.getByLabel("Comment on made:2").fill("Why second?");
    await page.reload();
    await page.getByLabel("Comment on made:2").focus();
    await page.shows("renamed from README.md");

    // As after sleep: the socket looks open, and nothing comes back.
    isSwallowing = true;
    await page.keyboard.press("Control+Enter");
    await until(() => heard(world).length === 2);
    await page.evaluate(() => dispatchEvent(new Event("online")));
    await page.shows("connection was lost");
    isSwallowing = false;
    await page.getByText("cannot be reached").waitFor({ state: "hidden" });
    await page.button("Send to the agent").click();
    await page.shows("Your comment is queued");
    expect(await world.muster("messages", "ls", "--all")).toHaveLength(2);
    expect(heard(world)[1]).toContain("made:2, which reads: second\n\nWhy second?");

    page.on("dialog", (dialog) => dialog.accept());
    await page.button("Stop").click();
    await page.button("Start").waitFor();
    await page.button("Archive").click();
    await page.button("Restore").click();
    await page.getByRole("link", { name: /^work / }).waitFor();
    expect([await Bun.file(`${(await world.session("work")).dir}/made`).text(), page.faults]).toEqual([
      "first\nsecond\n",
      [],
    ]);
  });

  test("a job is added and edited, and a refusal keeps what was typed", async () => {
    await using world = new World();
    await world.shell("a");
    await world.muster("repo", "add");
    const page = await openConsole(browser, world);
    async function fill(link, fields) {
      await page.getByRole("link", { name: link, exact: true }).first().click();
      for (const [label, text] of Object.entries(fields)) await page.getByLabel(label).fill(text);
    }
    await page.goto("/jobs");
    await fill("New", { Name: "triage", Prompt: "Sort", Schedule: "often", "Time zone": "Asia/Tokyo", Gate: "true" });
    await page.getByLabel("Each run").selectOption({ label: "Sends a message to a" });
    await page.getByLabel("If the last run").selectOption("allow");
    await page.button("Add").click();
    await page.shows('"often"');
    await page.getByLabel("Schedule").fill("0 0 1 1 *");
    await page.button("Add").click();
    await page.shows('"triage" next runs on');
    await fill("Edit", { Name: "sorting", Gate: "" });
    await page.button("Save").click();
    await page.shows('"sorting" next runs on');

    await addClerk(world);
    await page.reload();
    await fill("New", { Name: "flaky", Prompt: "Fix one", Schedule: "@yearly" });
    await page.getByLabel("Each run").selectOption({ label: "Starts a task in repo" });
    await page.getByLabel("Agent").selectOption("clerk");
    await page.button("Add").click();
    await page.shows('"flaky" next runs on');
    expect(await world.muster("job", "ls")).toMatchObject([
      { name: "sorting", session: "a", prompt: "Sort", zone: "Asia/Tokyo", gate: null, overlap: "allow" },
      { name: "flaky", repo: "repo", agent: "clerk", cron: "@yearly", zone: null, overlap: "skip" },
    ]);
    expect(page.faults).toEqual([]);
  });

  test("every view keeps HTML as text, fits its screen, and passes axe in light and dark", async () => {
    await using world = new World();
    const html = '<img src=x onerror="window.ran=1"><b id=made>';
    const { id, dir } = await world.shell(html, "--worktree");
    await Bun.write(`${dir}/${html}`, `${html}\n`);
    await world.deliver(html, `git add -A; git commit -qm '${html}'`);
    await world.muster("section", "add", html);
    await world.muster("move", html, "--section", html);
    await world.muster("ledger", "add", "task", html, "--key", "a/b#1", "--text", html);
    await world.muster("propose", "command", html, "--reason", html);
    const job = await world.muster("job", "add", html, html, "--cron", "0 0 1 1 *", "--session", html);
    await world.muster("kg", "add", "service/shop", "shows", html);
    addConversation(world, [html], { model: html });
    const paths = [
      ...[
        "/inbox",
        "/sessions",
        "/today",
        "/ledger?q=img",
        `/ledger/${encodeURIComponent("task:a/b#1")}`,
        "/jobs",
        "/insight?by=model",
        "/insight/search?q=img",
        "/insight/knowledge",
        "/settings",
      ],
      ...["", "/conversation", "/changes", "/progress"].map((tab) => `/sessions/${id}${tab}`),
    ];
    for (const options of [{ colorScheme: "dark" }, { ...sizes.phone, colorScheme: "light" }]) {
      const page = await openConsole(browser, world, options, "--name", html);
      for (const path of [
        ...paths,
        "/health",
        "/sessions/new",
        "/jobs/new",
        `/jobs/${job.id}`,
        "/insight/learning",
        "/fleet",
      ]) {
        await page.goto(path);
        await page
          .locator(".page > :not(header, .composer)")
          .getByText(paths.includes(path) ? "onerror" : /All is well|Prompt|No findings|No fleet/)
          .first()
          .waitFor();
        await page.evaluate(axe);
        const found = await page.evaluate(async () => ({
          markup: Boolean(window.ran || document.querySelector("#made, img[src=x]")),
          overflows: [...document.querySelectorAll("html, .scroller")].some((box) => box.scrollWidth > box.clientWidth),
          // What a program draws in its terminal is not Muster's to colour.
          violations: (await window.axe.run({ exclude: [".xterm-screen"] })).violations.map(
            ({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`,
          ),
        }));
        expect({ path, ...found }).toEqual({ path, markup: false, overflows: false, violations: [] });
      }
      expect(page.faults).toEqual([]);
    }
  });

  test("a new inbox entry is pushed once, encrypted, and a tap on its notification opens it", async () => {
    await using world = new World();
    const service = startPushService(world);
    const page = await openConsole(browser, world, { ...sizes.phone, permissions: ["notifications"] });
    // Chromium's own push service is on the internet.
    await page.addInitScript((subscription) => {
      PushManager.prototype.subscribe = async () => ({ toJSON: () => subscription });
    }, service.subscription);
    const devtools = await page.context().newCDPSession(page);
    const registered = new Promise((resolve) =>
      devtools.on("ServiceWorker.workerRegistrationUpdated", ({ registrations: [one] }) => one && resolve(one)),
    );
    await devtools.send("ServiceWorker.enable");
    await world.muster("propose", "command", "from before");
    await page.goto("/settings");
    expect((await devtools.send("Page.getAppManifest")).errors).toEqual([]);
    const { installabilityErrors } = await devtools.send("Page.getInstallabilityErrors");
    expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
    await page.button("Switch on notifications").tap();
    await page.button("Switch off notifications").waitFor();

    const { id } = await world.muster("propose", "command", "make deploy", "--reason", "it is green");
    const { notice, authorization } = await until(() => service.received[0]);
    expect([notice, authorization]).toEqual([
      { title: "user", body: expect.stringContaining("it is green"), path: `/inbox/${id}` },
      expect.stringMatching(/^vapid t=/),
    ]);
    const { registrationId } = await registered;
    const push = { origin: new URL(page.link).origin, registrationId, data: JSON.stringify(notice) };
    // Chromium can drop a notification that is listed while it is being shown. A repeat has the same tag, and replaces it.
    await repeatUntil(
      () =>
        page
          .context()
          .serviceWorkers()[0]
          .evaluate(async () => {
            const [notification] = await self.registration.getNotifications();
            return notification && self.dispatchEvent(new NotificationEvent("notificationclick", { notification }));
          }),
      () => devtools.send("ServiceWorker.deliverPushMessage", push),
    );
    await page.locator("article:focus").getByText("make deploy").waitFor();

    await world.shell("asks", "--", "sh", "-c", "printf 'Go on? [y/n] '; read answer");
    const asked = await world.entry(/Go on/);
    await until(async () => (await world.events()).at(-1).type === "push.told" && service.received[1]);
    await world.killDaemon();
    await world.entry(/Go on/);
    service.status = 410;
    const next = await world.muster("propose", "command", "another");
    await until(async () => !(await world.muster("web", "devices"))[0].hasPush);
    expect(service.received.map(({ notice }) => notice.path)).toEqual(
      [id, asked.id, next.id].map((one) => `/inbox/${one}`),
    );
    await page.reload();
    await until(async () => (await world.muster("web", "devices"))[0].hasPush);
  });
});
