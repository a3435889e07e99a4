export { BASE_CSS } from "./base.ts";
export { CHARTS_CSS } from "./charts.ts";
export { LAYOUT_CSS } from "./layout.ts";
