/** Where the page's parts lie, from a phone's width up. */
export const LAYOUT_CSS = /* css */ `
header {
  display: flex;
  align-items: center;
  justify-content: space-between;
  padding: 12px 0 8px;
  color: var(--muted);

  strong { color: var(--accent); }
}

main, .results, .details, .stack, .summary, .explorer { display: grid; grid-template-columns: minmax(0, 1fr); gap: 12px; }

.card {
  position: relative;
  min-width: 0;
  padding: 12px 16px;
  border: 1px solid var(--border);
  border-radius: 10px;
  background: var(--card);

  > * + * { margin-top: 8px; }
}

.pairs {
  display: grid;
  grid-template-columns: repeat(auto-fit, minmax(min(100%, max(360px, 40%)), 1fr));
  gap: 12px;

  > .note, > :last-child:nth-child(odd) { grid-column: 1 / -1; }
  &:empty { display: none; }
}

.tiles { display: grid; grid-template-columns: 1fr 1fr; gap: 12px; }

.tile {
  dt { color: var(--muted); }
  dd { margin: 0; }
  .figure b { font-size: 28px; line-height: 1.25; }
  .words {
    display: grid;
    align-items: center;
    min-height: 35px;
    font-size: clamp(14px, 1.5vw, 16px);
    line-height: 1.2;
  }
}

.copy:is(button) {
  position: absolute;
  top: 7px;
  right: 16px;
  margin: 0;
}

.brief {
  position: sticky;
  top: 0;
  z-index: 1;
  display: flex;
  align-items: center;
  justify-content: space-between;
  gap: 8px;
  margin: 0;
  padding: 6px 0;
  border-bottom: 1px solid var(--border);
  background: var(--card);
}

.chooser {
  display: grid;
  grid-template-columns: auto minmax(0, 1fr);
  align-items: center;
  gap: 8px;
}

.sliders {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(260px, 1fr));
  gap: 10px 24px;
}

fieldset {
  min-width: 0;
  margin: 0;
  padding: 0;
  border: 0;
}

legend { padding: 0; font-weight: 600; }

.slider {
  display: grid;
  grid-template-columns: 86px minmax(0, 1fr) 76px;
  align-items: center;
  gap: 4px;
  color: var(--muted);
  font-size: 13px;

  input {
    width: 100%;
    height: 26px;
    margin: 0;
    accent-color: var(--accent);
    scroll-margin-top: 60px;
    outline-offset: -2px;
  }
  .value { color: var(--text); text-align: right; white-space: nowrap; }
  .changed { color: var(--accent); font-weight: 700; }
}

/* Curves lag behind the sliders, and fade if they do so for long. */
[aria-busy="true"] .curves { opacity: 0.55; transition: opacity 0.2s 0.3s; }

[aria-busy="true"] .curves:empty {
  display: grid;
  place-items: center;
  min-height: 330px;

  &::before { content: "Simulating the curves…"; grid-column: 1 / -1; }
}

.refused {
  output { color: var(--bad); }
  .curves, .details, details { display: none; }
}

@media (min-width: 700px) {
  .tiles { grid-template-columns: 1fr 1fr 1fr 1.4fr; }
}

@media (min-width: 1000px) {
  .explorer {
    grid-template-columns: 320px minmax(0, 1fr);
    grid-template-rows: auto 1fr;
    align-items: start;
  }

  .panel {
    position: sticky;
    top: 12px;
    grid-area: 1 / 1 / 3;
    max-height: calc(100vh - 24px);
    overflow-y: auto;
  }

  .panel .brief { top: -12px; }
}
`;
