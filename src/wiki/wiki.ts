type WikiPage = {
  id: string;
  title: string;
  text: string;
  url: string;
  version: number;
  isGone: boolean;
  lastCommentByUserAt: number | null;
};

export type Wiki = {
  /** The ids of this wiki's pages that a text links to. A link to any other host is passed over. */
  pagesIn(text: string): string[];
  page(id: string): Promise<WikiPage>;
};
