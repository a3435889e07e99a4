export { Explorer } from "./explorer.ts";
export { answerSections, backgroundSections, banner } from "./sections.ts";
