/** The look of the charts and their legends. */
export const CHARTS_CSS = /* css */ `
/* A class sets --tone, which a mark, a bar and a legend's swatch all take their colour from. */
.series-0, .work { --tone: var(--accent); }
.series-1 { --tone: light-dark(#d2600a, #ffa057); }
.series-2, .load-low { --tone: var(--good); }
.series-3, .call-wait { --tone: light-dark(#9450c9, #c795f5); }
.series-4 { --tone: light-dark(#c22f7c, #ff85bd); }
.series-5, .neutral { --tone: var(--muted); }
.load-middle, .gpu-wait { --tone: var(--middle); }
.load-high, .queue { --tone: var(--bad); }
.copy { --tone: light-dark(#9db4d1, #566c8c); }
svg { display: block; overflow: visible; }

text {
  fill: var(--muted);
  font-size: 11.5px;

  &.title { fill: var(--text); font-size: 12px; }
  &.halo {
    fill: var(--bad);
    stroke: var(--card);
    stroke-width: 3;
    paint-order: stroke;
  }
  &.on-work { fill: var(--card); font-weight: 600; }
}

.chart {
  min-width: 0;

  svg { position: absolute; }
  rect { fill: var(--tone); }
  .grid { stroke: var(--border); }
  .axis { stroke: var(--muted); }
  .rule { stroke: var(--bad); stroke-dasharray: 2 3; stroke-width: 1.5; }
  .shade { fill: var(--bad); opacity: 0.15; }
  .band { fill: var(--tone); opacity: 0.15; }
  .line {
    fill: none;
    stroke: var(--tone);
    stroke-width: 2;
    stroke-linejoin: round;
  }
  .line.dashed { stroke-dasharray: 5 4; }
  .dot { fill: var(--tone); }
  .dot.measured { stroke: var(--text); stroke-width: 1.25; }
  .dot.measured.dashed { fill: var(--card); stroke: var(--tone); stroke-width: 2; }
  .ring { fill: none; stroke: var(--text); stroke-width: 2; }
  .idle { fill: var(--well); }
  .outline { fill: none; stroke: var(--card); }
}

.legend {
  display: flex;
  flex-wrap: wrap;
  gap: 2px 14px;
  color: var(--muted);
  font-size: 12px;
  list-style: none;

  li { display: flex; align-items: center; gap: 6px; }
}

.swatch {
  flex: none;
  width: 11px;
  height: 11px;
  border-radius: 2px;
  background: var(--tone);

  &.line {
    width: 18px;
    height: 0;
    border-top: 2px solid var(--tone);
    border-radius: 0;
    background: none;
  }
  &.line.dashed { border-top-style: dashed; }
  &.measured.dashed { border: 2px solid var(--tone); background: none; }
  &.shade { background: var(--bad); opacity: 0.2; }
  &.band { width: 18px; opacity: 0.25; }
  &.dot { width: 6px; height: 6px; border-radius: 50%; }
  &.ring {
    width: 13px;
    height: 13px;
    border: 2px solid var(--text);
    border-radius: 50%;
    background: none;
  }
  &.measured {
    width: 9px;
    height: 9px;
    border: 1px solid var(--text);
    border-radius: 0;
    rotate: 45deg;
  }
}

.bars {
  display: grid;
  gap: 6px;
  font-size: 13px;
  list-style: none;

  li { display: grid; grid-template-columns: minmax(0, 1fr) auto; gap: 1px 10px; }
  b { font-weight: 600; }
}

.track {
  display: flex;
  grid-column: 1 / -1;
  height: 10px;
  overflow: hidden;
  border-radius: 3px;
  background: var(--well);

  i { background: var(--tone); }
}

.card:has(> .graph) { display: flex; flex-direction: column; }

.graph {
  position: relative;
  display: grid;
  flex: 1;
  align-content: center;
  gap: 32px;
  padding: 0 20px;

  > svg {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
  }
  .edge { fill: none; stroke: var(--muted); stroke-width: 1.5; }
  .edge.dashed { stroke-dasharray: 4 3; }
  .head { fill: var(--muted); }
}

.layer {
  display: flex;
  flex-wrap: wrap;
  justify-content: center;
  gap: 10px;
}

.node {
  position: relative;
  display: grid;
  flex: 1 1 110px;
  align-content: center;
  max-width: 280px;
  padding: 7px 10px;
  border: 1.5px solid var(--tone, var(--muted));
  border-radius: 8px;
  background: color-mix(in srgb, var(--tone, var(--muted)) 14%, var(--card));
  text-align: center;

  span { font-size: 12.5px; }
  em {
    justify-self: center;
    margin-top: 2px;
    padding: 0 7px;
    border-radius: 8px;
    background: var(--text);
    color: var(--card);
    font-size: 11px;
    font-style: normal;
    font-weight: 600;
  }
}

.multiples {
  display: grid;
  grid-template-columns: repeat(auto-fill, minmax(190px, 1fr));
  align-items: end;
  gap: 14px 22px;

  figcaption { margin-bottom: 4px; color: var(--muted); font-size: 12.5px; }
  b { display: block; color: var(--text); font-weight: 600; }
}

.timeline {
  display: grid;
  grid-template-columns: minmax(0, 1fr);
  align-items: center;
  gap: 4px 12px;
  font-size: 12.5px;

  h3 {
    grid-column: 1 / -1;
    margin-top: 2px;
    color: var(--muted);
    font-size: 12px;
  }

  @media (min-width: 700px) { grid-template-columns: fit-content(25%) minmax(0, 1fr); }
}
`;
