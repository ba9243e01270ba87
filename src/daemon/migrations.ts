import { consoleMigrations } from "../console";
import { fleetMigrations } from "../fleet/store";
import { budgetMigrations } from "../history/budget";
import { stintMigrations } from "../history/stints";
import { jobMigrations } from "../jobs/store";
import { knowledgeMigrations } from "../knowledge/store";
import { layoutMigrations } from "../layout/store";
import { learningMigrations } from "../learning/lessons";
import { messageMigrations } from "../messages/store";
import { pluginMigrations } from "../plugins";
import { pullMigrations } from "../pulls/store";
import { repoMigrations } from "../repos/store";
import { recentMigrations } from "../sessions/recents";
import { sessionMigrations } from "../sessions/store";
import { transcriptMigrations } from "../sessions/transcript-follower";
import { skillMigrations } from "../skills/skills";
import type { Migrations } from "../store/database";
import { eventMigrations } from "../store/events";
import { trashMigrations } from "../trash/trash";
import { trustMigrations } from "../upkeep/trust";
import { colourMigrations } from "../viewers/colours";
import { workdayMigrations } from "../workday";
import { workspaceMigrations } from "../workspaces/store";

export const migrations: Migrations[] = [
  eventMigrations,
  workspaceMigrations,
  sessionMigrations,
  messageMigrations,
  recentMigrations,
  layoutMigrations,
  colourMigrations,
  transcriptMigrations,
  trustMigrations,
  repoMigrations,
  trashMigrations,
  ...pullMigrations,
  jobMigrations,
  skillMigrations,
  ...workdayMigrations,
  ...consoleMigrations,
  ...fleetMigrations,
  pluginMigrations,
  stintMigrations,
  budgetMigrations,
  ...learningMigrations,
  knowledgeMigrations,
];
