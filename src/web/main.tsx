import { Navigate, Route, Router } from "@solidjs/router";
import { render } from "solid-js/web";
import { LiveStore } from "../client/live-store";
import { applyTheme, themeFor } from "./appearance";
import { connector } from "./connection";
import { Insight } from "./insight/page";
import { Empty, Page } from "./parts/page";
import { SessionPage } from "./session/page";
import { Shell } from "./shell";
import { createUi, UiContext } from "./ui";
import { Fleet } from "./views/fleet";
import { Health } from "./views/health";
import { Inbox } from "./views/inbox";
import { Item } from "./views/item";
import { EditJob, NewJob } from "./views/job-form";
import { Jobs } from "./views/jobs";
import { Ledger } from "./views/ledger";
import { NewSession } from "./views/new-session";
import { Sessions } from "./views/sessions";
import { Settings } from "./views/settings";
import { Today } from "./views/today";

const NotFound = () => (
  <Page title="Not found">
    <Empty title="There is no such page">
      <a href="/inbox">Go to the inbox</a>
    </Empty>
  </Page>
);

async function start(): Promise<void> {
  const store = await LiveStore.open(connector);
  const me = await store.api.web.me();
  document.getElementById("splash")?.remove();
  render(
    () => (
      <UiContext.Provider value={createUi(store, me)}>
        <Router root={Shell} preload={false}>
          <Route path="/" component={() => <Navigate href="/inbox" />} />
          <Route path="/inbox/:id?" component={Inbox} />
          <Route path="/sessions" component={Sessions} />
          <Route path="/sessions/new" component={NewSession} />
          <Route path="/sessions/:id/:tab?" component={SessionPage} />
          <Route path="/today" component={Today} />
          <Route path="/ledger" component={Ledger} />
          <Route path="/ledger/:id" component={Item} />
          <Route path="/jobs" component={Jobs} />
          <Route path="/jobs/new" component={NewJob} />
          <Route path="/jobs/:id" component={EditJob} />
          <Route path="/insight/:tab?" component={Insight} />
          <Route path="/fleet" component={Fleet} />
          <Route path="/health" component={Health} />
          <Route path="/settings" component={Settings} />
          <Route path="*" component={NotFound} />
        </Router>
      </UiContext.Provider>
    ),
    document.body,
  );
}

const keepStarting = (): unknown => start().catch(() => setTimeout(keepStarting, 1000));

applyTheme(themeFor({ chosen: localStorage.getItem("theme") ?? "" }));
keepStarting();
