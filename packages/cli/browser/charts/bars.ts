/** Labelled horizontal bars, in HTML so that long names wrap. */
import { html } from "../dom.ts";

/** One bar, made of parts laid end to end. */
export interface Bar {
  label: string;
  /** The figure beside the label, with its unit. */
  value: string;
  parts: { size: number; className: string; title?: string }[];
}

/** Bars on one scale, on which `full` fills the width. */
export function bars(rows: Bar[], full: number): HTMLElement {
  const items = rows.map(({ label, value, parts }) => {
    const pieces = parts
      .filter(({ size }) => size > 0)
      .map(({ size, className, title }) =>
        html("i", { class: className, title, style: `width:${(100 * size) / full}%` }),
      );
    return html("li", {}, html("span", {}, label), html("b", {}, value), html("div", { class: "track" }, ...pieces));
  });
  return html("ul", { class: "bars" }, ...items);
}
