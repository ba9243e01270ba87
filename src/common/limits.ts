export const limits = {
  messageBytes: 1024 * 1024,
  queuedMessagesPerSession: 10_000,
  /** From one session to one teammate. */
  queuedTeamMessages: 100,
  requests: 20_000,
  requestPromptLength: 64 * 1024,
  nameLength: 200,
  sections: 200,
  /** The most of a diff or a history that is shown. */
  pagerBytes: 2 * 1024 * 1024,
  /** A session's arguments and environment together. Linux refuses a single argument above 128 KB. */
  launchBytes: 100 * 1024,
  configBytes: 1024 * 1024,
  screenFileBytes: 4 * 1024 * 1024,
  /** Of a saved screen, each way. */
  screenCells: 1000,
  transcriptLineBytes: 16 * 1024 * 1024,
  /** One line to the daemon's socket. A full message can grow sixfold as JSON. */
  frameBytes: 16 * 1024 * 1024,
  /** What may wait for a client that has stopped reading, before it is disconnected. */
  backlogBytes: 32 * 1024 * 1024,
  /** Calls from one browser tab, or one plugin, that are under way at once. */
  callsAtOnce: 16,
  /** Events that wait for a reader, before its stream is ended. */
  unreadEvents: 20_000,
  /** Timers overflow a little above 24 days. */
  timeoutSeconds: 24 * 24 * 3600,
};
