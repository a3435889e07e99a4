export { explorer } from "./explorer.ts";
export { banner, fixedSections } from "./sections.ts";
