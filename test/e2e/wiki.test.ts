import { describe, expect, test } from "bun:test";
import { Unreachable } from "../../src/forge/forge";
import { confluenceWiki } from "../../src/wiki";
import { startFakeAtlassian } from "../support/fake-atlassian";
import { failureOf } from "../support/forge-stages";

const jira = { MUSTER_JIRA_URL: "https://site.example.invalid/", MUSTER_JIRA_TOKEN: "made-up" };

test("Jira's token serves only on Jira's host", () => {
  expect(confluenceWiki({})).toBeUndefined();
  for (const url of ["https://other.example.invalid", "http://site.example.invalid/wiki"]) {
    expect(confluenceWiki({ ...jira, MUSTER_CONFLUENCE_URL: url })).toBeUndefined();
    expect(confluenceWiki({ ...jira, MUSTER_CONFLUENCE_URL: url, MUSTER_CONFLUENCE_TOKEN: "own" })).toBeDefined();
  }
});

test("only links to this wiki's pages count", () => {
  const text = `See https://site.example.invalid/wiki/spaces/ENG/pages/11/Plan, (https://site.example.invalid/wiki/spaces/ENG/pages/12).
    <https://site.example.invalid/wiki/pages/viewpage.action?pageId=13|this> https://site.example.invalid/wiki/x/AYAB
    https://site.example.invalid/wiki/spaces/ENG/pages/edit-v2/11 https://site.example.invalid/browse/OPS-1?pageId=20
    https://site.example.invalid.other.invalid/wiki/spaces/ENG/pages/21 https://site.example.invalid@other.invalid/wiki/x/AYAC
    https://site.example.invalid/wiki/pages/viewpage.action?pageId=22%20OR%201`;
  expect(confluenceWiki(jira).pagesIn(text)).toEqual(["11", "12", "13", "98305"]);
});

describe.concurrent.each([
  ["Cloud", true],
  ["Data Center", false],
])("Confluence %s", (_, isCloud) => {
  test("a page tells its text, its version, the user's last comment, and that it is gone", async () => {
    await using fake = startFakeAtlassian({ isCloud });
    const wiki = confluenceWiki(fake.env);
    const html =
      "<style>p{}</style><h1>Aim</h1><p>Keep <b>a</b> &lt; b &amp;amp; c</p><table><tr><td>x</td><td>y</td></tr></table>";
    const page = fake.addPage("The plan", { html, version: 3, comments: [{ author: "reviewer", at: 9000 }] });
    const [id] = wiki.pagesIn(`Please read ${page.url}`);
    expect(await wiki.page(id)).toMatchObject({
      title: "The plan",
      text: "Aim\nKeep a < b &amp; c\n | x | y",
      version: 3,
      isGone: false,
      lastCommentByUserAt: null,
    });
    page.comments.push({ author: "owner", at: 1000 }, { author: "owner", at: 2000 });
    expect((await wiki.page(id)).lastCommentByUserAt).toBe(2000);
    page.status = "trashed";
    expect([(await wiki.page(id)).isGone, (await wiki.page("404")).isGone]).toEqual([true, true]);
    expect((await failureOf(wiki.page("1 OR type = page"))).message).toContain("not a page's id");
  });

  test("neither a bad token nor an outage makes a page gone", async () => {
    await using fake = startFakeAtlassian({ isCloud });
    const { id } = fake.addPage("The plan");
    const stranger = confluenceWiki({ ...fake.env, MUSTER_CONFLUENCE_TOKEN: "wrong" });
    expect(await failureOf(stranger.page(id))).toBeInstanceOf(Unreachable);
    fake.isDown = true;
    expect(await failureOf(confluenceWiki(fake.env).page(id))).toBeInstanceOf(Unreachable);
  });
});
