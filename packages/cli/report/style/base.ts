/** The page's colours in both themes, and the look of its text and tables. */
export const BASE_CSS = /* css */ `
:root {
  color-scheme: light dark;
  --page: light-dark(#f4f5f7, #101318);
  --card: light-dark(#ffffff, #1a1e26);
  --text: light-dark(#1a1f29, #e8ebf0);
  --muted: light-dark(#586173, #a2abba);
  --border: light-dark(#dde1e7, #303744);
  --well: light-dark(#eef0f4, #252b36);
  --accent: light-dark(#1f62d0, #6ea8ff);
  --good: light-dark(#12805c, #46c298);
  --middle: light-dark(#c98500, #e9b23c);
  --bad: light-dark(#cc3333, #ff7a70);
}

* { box-sizing: border-box; }

body {
  max-width: 1360px;
  margin: 0 auto;
  padding: 0 clamp(12px, 2.5vw, 28px) 32px;
  background: var(--page);
  color: var(--text);
  font:
    14px / 1.45 system-ui,
    sans-serif;
  font-variant-numeric: tabular-nums;
  overflow-wrap: anywhere;
}

h1, h2, h3, p, ul, dl, dd, figure, pre { margin: 0; padding: 0; }
h1, .headline { font-size: clamp(19px, 2.1vw, 26px); font-weight: 650; line-height: 1.25; }
h2, summary { font-size: 15px; font-weight: 650; }
h2.headline { margin-top: 18px; font-size: 19px; }

button, select {
  min-height: 30px;
  padding: 3px 12px;
  border: 1px solid var(--border);
  border-radius: 6px;
  background: var(--card);
  color: inherit;
  font: inherit;
  cursor: pointer;
  overflow-wrap: normal;
}

button:hover { background: var(--well); }
summary { cursor: pointer; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }

pre {
  padding: 8px 10px;
  border-radius: 6px;
  background: var(--well);
  font:
    12.5px / 1.5 ui-monospace,
    monospace;
}

.command { max-height: 20em; overflow: auto; white-space: pre-wrap; }
.note { color: var(--muted); font-size: 12.5px; }

.notice {
  --tone: var(--muted);
  padding: 6px 12px;
  border-left: 3px solid var(--tone);
  border-radius: 4px;
  background: color-mix(in srgb, var(--tone) 10%, var(--card));

  &.bad { --tone: var(--bad); }
  &.good { --tone: var(--good); }
}

.findings {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  gap: 8px;
  padding-left: 18px;

  pre { margin-top: 4px; }
}

.diff span {
  display: block;
  width: max-content;
  min-width: 100%;

  &.place { color: var(--muted); }
  &.added { background: color-mix(in srgb, var(--good) 22%, transparent); }
  &.removed { background: color-mix(in srgb, var(--bad) 22%, transparent); }
}

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; overflow-wrap: normal; }

th, td {
  padding: 5px 10px;
  border-bottom: 1px solid var(--border);
  text-align: left;

  &.number { text-align: right; white-space: nowrap; }
  @media (max-width: 699px) { white-space: nowrap; }
}

th { color: var(--muted); font-size: 12.5px; }
`;
