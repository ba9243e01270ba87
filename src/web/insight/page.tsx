import { lazy } from "solid-js";
import { Dynamic } from "solid-js/web";
import { Page } from "../parts/page";
import { Tabs, useTab } from "../parts/tabs";

const tabs = {
  impact: lazy(() => import("./impact")),
  search: lazy(() => import("./search")),
  learning: lazy(() => import("./learning")),
  knowledge: lazy(() => import("./knowledge")),
};

export function Insight() {
  const tab = useTab(tabs);
  return (
    <Page title="Insight" note="What the agents did, what it cost, and what was learnt">
      <Tabs label="Views of insight" path="/insight" views={tabs} />
      <Dynamic component={tabs[tab()]} />
    </Page>
  );
}
