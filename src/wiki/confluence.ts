// Confluence Cloud and Data Center.
import { z } from "zod";
import { MusterError } from "../common/errors";
import { oneLine } from "../common/text";
import { get, nullOn } from "../forge/rest";
import { type Account, AtlassianApi } from "../tracker/atlassian";
import { isPageId, pagesIn } from "./links";
import type { Wiki } from "./wiki";

const page = z.object({
  title: z.string(),
  status: z.string(),
  version: z.object({ number: z.number() }),
  body: z.object({ view: z.object({ value: z.string() }).optional() }).optional(),
});
const time = z.string().transform(Date.parse).pipe(z.number());
const comments = z.object({ results: z.array(z.object({ history: z.object({ createdDate: time }) })) });

const signs: Record<string, string> = { lt: "<", gt: ">", quot: '"', nbsp: " ", amp: "&" };

/** A block to a line, and a table's cells between bars. */
function textOf(html: string): string {
  return new HTMLRewriter()
    .on("style, script", { element: (element) => void element.remove() })
    .on("p, div, br, li, tr, pre, h1, h2, h3, h4, h5, h6", { element: (element) => void element.before("\n") })
    .on("td, th", { element: (element) => void element.before(" | ") })
    .on("*", { element: (element) => void (element.removed || element.removeAndKeepContent()) })
    .transform(html)
    .replace(/&(lt|gt|quot|nbsp|amp);/g, (_, name) => signs[name] ?? "")
    .replace(/\n{2,}/g, "\n")
    .trim();
}

export function confluence(account: Account): Wiki {
  const api = new AtlassianApi(account);

  /** Confluence takes a bad token for an anonymous visitor, to whom every page looks gone. */
  async function requireLogin(): Promise<void> {
    const user = await get(api, z.object({ type: z.string() }), "/rest/api/user/current").catch(nullOn(403));
    if (!user || user.type === "anonymous") throw api.service.rejectToken();
  }

  /** One search covers comments at the foot, those in the text, and replies to both. */
  async function lastCommentAt(id: string): Promise<number | null> {
    const cql = `type = comment AND container = ${id} AND creator = currentUser() ORDER BY created DESC`;
    const query = new URLSearchParams({ cql, limit: "1", expand: "history" });
    return (await get(api, comments, `/rest/api/content/search?${query}`)).results[0]?.history.createdDate ?? null;
  }

  return {
    pagesIn: (text) => pagesIn(api.url, text),

    async page(id) {
      if (!isPageId(id)) throw new MusterError(`"${oneLine(id, 40)}" is not a page's id. Give its number.`);
      await requireLogin();
      const path = api.isCloud
        ? `/api/v2/pages/${id}?body-format=view`
        : `/rest/api/content/${id}?expand=version,body.view`;
      const found = await get(api, page, path).catch(nullOn(404));
      const isGone = !found || ["trashed", "deleted", "archived"].includes(found.status);
      return {
        id,
        title: found?.title ?? `Page ${id}`,
        text: textOf(found?.body?.view?.value ?? ""),
        url: `${api.url}/pages/viewpage.action?pageId=${id}`,
        version: found?.version.number ?? 0,
        isGone,
        lastCommentByUserAt: isGone ? null : await lastCommentAt(id),
      };
    },
  };
}
