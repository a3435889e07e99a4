/** Builds elements. Strings only ever become text nodes, so that no name can turn into markup. */
import { holdsNumbers } from "../figures.ts";

/** What an element may hold. `false` and `undefined` are left out. */
export type Child = Node | string | false | undefined;

/** The window gets this event when the page changes between light and dark. */
export const THEME_EVENT = "themechange";

type Attributes = Record<string, string | number | undefined>;

function filled<T extends Element>(element: T, attributes: Attributes, children: Child[]): T {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) element.setAttribute(name, String(value));
  }
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** An HTML element. */
export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return filled(document.createElement(tag), attributes, children);
}

/** An SVG element. */
export function svg(tag: keyof SVGElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): SVGElement {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces what an element holds. If that is the same, it is left alone, which spares a chart its redrawing. */
export function show(element: Element, ...children: Child[]): void {
  const wanted = children.filter((child) => child !== false && child !== undefined);
  const held = [...element.childNodes];
  if (wanted.length !== held.length || wanted.some((child, at) => child !== held[at]))
    element.replaceChildren(...wanted);
}

/** A box that is drawn at its real width, so that a chart's text keeps its size on any screen. */
export function sized(height: number, draw: (width: number) => Element): HTMLElement {
  const box = html("div", { class: "chart", style: `height:${height}px` });
  new ResizeObserver(() => box.clientWidth > 0 && show(box, draw(box.clientWidth))).observe(box);
  return box;
}

/** Text that may break after each underscore, as long model names must on a narrow screen. */
export function breakable(text: string): Child[] {
  return text.split(/(?<=_)/).flatMap((part) => [part, html("wbr")]);
}

/** A command whose lines break between words, so that no flag is parted from its dashes. */
export function commandWords(command: string): Child[] {
  return command.split(/(\s+)/).map((word) => (word.includes("-") ? html("span", {}, word) : word));
}

/** A titled part of the page. */
export function card(title: string, ...children: Child[]): HTMLElement {
  return html("section", { class: "card", "aria-label": title }, html("h2", {}, title), ...children);
}

/** Small print. */
export function note(text: string): HTMLElement {
  return html("p", { class: "note" }, text);
}

/** Says what each mark means. A key's class gives its swatch its look. */
export function legend(keys: [label: string, className: string][]): HTMLElement {
  const items = keys.map(([label, className]) => html("li", {}, html("i", { class: `swatch ${className}` }), label));
  return html("ul", { class: "legend" }, ...items);
}

/** The most characters of a cell that shares its line on a phone. */
const SHORT_CELL = 14;

/** The size of a cell's label on a phone, against that of its text. */
const LABEL_SCALE = 0.8;

/** A table. Columns of numbers are aligned right. On a phone each row is a block, in which every cell has its label. */
export function table(label: string, header: string[], rows: string[][]): HTMLElement {
  const columns = header.map((title, at) => {
    const length = rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0);
    return {
      class: length > SHORT_CELL ? "long" : holdsNumbers(rows, at) ? "number" : undefined,
      style: `--characters:${Math.max(length, Math.ceil(LABEL_SCALE * title.length))}`,
      "data-label": title,
    };
  });
  const head = html("tr", {}, ...header.map((cell, at) => html("th", { class: columns[at]?.class }, cell)));
  const line = (cells: string[]) => html("tr", {}, ...cells.map((cell, at) => html("td", columns[at], cell)));
  const grid = html("table", {}, html("thead", {}, head), html("tbody", {}, ...rows.map(line)));
  return html("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": label }, grid);
}
