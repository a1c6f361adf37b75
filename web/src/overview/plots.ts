// The overview's plots. A click on a mark adds its condition to the filter, and a second takes it out.
import * as Plot from '@observablehq/plot';
import { equals } from '../data/filter';
import { SPACES, type Group, type Summary } from '../data/source';
import { card, fill, h } from '../ui/dom';
import { formatCount, formatNumber } from '../ui/format';

/** The URL of the overview with these conditions toggled. */
type Link = (tokens: string[]) => string;

const HEIGHT = 184;
const MOST_BARS = 8;
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

function total(groups: Group[], column = 4): number {
  return groups.reduce((sum, group) => sum + Number(group[column]), 0);
}

function groupedBy(groups: Group[], keyOf: (group: Group) => string): Group[][] {
  const sets = new Map<string, Group[]>();
  for (const group of groups) {
    const key = keyOf(group);
    if (!sets.has(key)) sets.set(key, []);
    sets.get(key)?.push(group);
  }
  return [...sets.values()];
}

function nothing(message: string): HTMLElement {
  return h('p', { class: 'ov-nothing' }, message);
}

function key(...items: [label: string, colour: string][]): HTMLElement {
  const entries = items.map(([label, colour]) =>
    h('span', {}, h('i', { class: `ov-key-${label}`, style: `background: ${colour}` }), label),
  );
  return h('span', { class: 'ov-key' }, ...entries);
}

function scatter({ groups }: Summary, link: Link, width: number): Element {
  const known = groups.filter(([regs, occupancy]) => regs !== null && occupancy !== null);
  const dots = groupedBy(known, (group) => group.slice(0, 3).join()).map((set) => {
    const [regs, occupancy, isEstimated] = set[0];
    return { regs: Number(regs), occupancy: Number(occupancy), isEstimated, count: total(set) };
  });
  if (!dots.length) return nothing('No occupancy is known.');
  type Dot = (typeof dots)[number];
  const place = { x: 'regs', y: 'occupancy' };
  const title = ({ regs, occupancy, isEstimated, count }: Dot) =>
    `${formatCount(count, 'function')}\n${isEstimated ? '~' : ''}${regs} registers, ${occupancy}% occupancy`;
  const plot = Plot.plot({
    width,
    height: HEIGHT,
    marginLeft: 40,
    marginTop: 12,
    marginBottom: 24,
    x: {
      domain: [0, 256],
      ticks: [0, 32, 64, 96, 128, 168, 208, 255],
      label: null,
      tickSize: 0,
      tickPadding: 8,
      grid: true,
    },
    y: {
      domain: [0, 100],
      ticks: [0, 25, 50, 75, 100],
      tickFormat: (share) => `${share}%`,
      label: null,
      tickSize: 0,
      tickPadding: 6,
      grid: true,
    },
    r: { range: dots.length > 200 ? [1.3, 11] : [2.5, 7] },
    marks: [
      Plot.dot(dots, {
        ...place,
        r: 'count',
        fill: (dot: Dot) => (dot.isEstimated ? 'var(--orange)' : 'var(--blue)'),
        symbol: (dot: Dot) => (dot.isEstimated ? 'diamond2' : 'circle'),
        fillOpacity: 0.6,
      }),
      Plot.dot(dots, Plot.pointer({ ...place, r: 6, stroke: 'var(--text)' })),
      Plot.tip(dots, Plot.pointer({ ...place, title, fill: 'var(--panel)', stroke: 'var(--border-strong)' })),
    ],
  });
  plot.classList.add('ov-scatter');
  plot.addEventListener('click', () => {
    const dot = plot.value as Dot | null;
    if (dot) location.assign(link([equals('regs', dot.regs), equals('occupancy', `${dot.occupancy}%`)]));
  });
  return plot;
}

interface Bar {
  label: string;
  title: string;
  href: string;
  /** Stacked, each with its colour. */
  parts: [value: number, colour: string][];
}

function sizeOf(bar: Bar): number {
  return bar.parts.reduce((sum, [value]) => sum + value, 0);
}

/** The whole row of a bar is a link, however short the bar. */
function barChart(all: Bar[], width: number): Element {
  const bars = all
    .sort((a, b) => sizeOf(b) - sizeOf(a) || a.label.localeCompare(b.label))
    .slice(0, MOST_BARS);
  const parts = bars.flatMap(({ label, parts }) =>
    parts.map(([value, colour]) => ({ label, value, colour })),
  );
  const marginLeft = 16 + 6.4 * Math.max(...bars.map(({ label }) => label.length));
  const marginRight = 48;
  const rows = { y: 'label', x: sizeOf(bars[0]), insetLeft: -marginLeft, insetRight: -marginRight, rx: 4 };
  return Plot.plot({
    width,
    height: Math.min(HEIGHT, bars.length * 26),
    margin: 0,
    marginLeft,
    marginRight,
    x: { axis: null },
    y: { domain: bars.map(({ label }) => label), label: null, tickSize: 0, tickPadding: 8, padding: 0 },
    color: { type: 'identity' },
    marks: [
      Plot.barX(parts, { y: 'label', x: 'value', fill: 'colour', insetTop: 5, insetBottom: 5 }),
      Plot.text(bars, {
        y: 'label',
        x: sizeOf,
        text: (bar: Bar) => compact.format(sizeOf(bar)),
        textAnchor: 'start',
        dx: 6,
      }),
      Plot.barX(bars, {
        ...rows,
        href: 'href',
        title: 'title',
        ariaLabel: 'title',
        fill: 'transparent',
        className: 'ov-links',
      }),
    ],
  });
}

function countBar(label: string, count: number, colour: string, href: string): Bar {
  return { label, title: `${label}: ${formatCount(count, 'function')}`, href, parts: [[count, colour]] };
}

function shapes(summary: Summary, link: Link, width: number): Element {
  const bars = summary.shapes.map(([family, shape, count]) => {
    const tokens = [
      ...(family ? [equals('family', family)] : []),
      ...(shape ? [equals('shape', shape)] : []),
    ];
    return countBar(`${family} ${shape ?? '(unknown)'}`, count, 'var(--green)', link(tokens));
  });
  return bars.length ? barChart(bars, width) : nothing('No matrix multiplies in the PTX.');
}

function spaces({ groups }: Summary, link: Link, width: number): Element {
  const bars = SPACES.map((space, at): Bar => {
    const [loads, stores] = [total(groups, 5 + 2 * at), total(groups, 6 + 2 * at)];
    return {
      label: space,
      title: `${space}: ${formatCount(loads, 'load')}, ${formatCount(stores, 'store')}`,
      href: link([equals('space', space)]),
      parts: [
        [loads, 'var(--blue)'],
        [stores, 'var(--sky)'],
      ],
    };
  }).filter(sizeOf);
  return bars.length ? barChart(bars, width) : nothing('No loads or stores in the PTX.');
}

function targetSets({ groups }: Summary): Group[][] {
  return groupedBy(
    groups.filter((group) => group[3]),
    (group) => String(group[3]),
  );
}

function targets(summary: Summary, link: Link, width: number): Element {
  const bars = targetSets(summary).map((set) => {
    const target = String(set[0][3]);
    return countBar(target, total(set), 'var(--purple)', link([equals('target', target)]));
  });
  return bars.length ? barChart(bars, width) : nothing('No target is named.');
}

function barsNote(count: number): string {
  return count > MOST_BARS ? `top ${MOST_BARS} of ${formatNumber(count)}` : 'functions';
}

export function drawPlots(element: HTMLElement, summary: Summary, link: Link): void {
  const plots = [
    [scatter, 'Occupancy by registers', key(['measured', 'var(--blue)'], ['estimated', 'var(--orange)'])],
    [shapes, 'Tensor shapes', barsNote(summary.shapes.length)],
    [spaces, 'Memory spaces in PTX', key(['loads', 'var(--blue)'], ['stores', 'var(--sky)'])],
    [targets, 'Targets', barsNote(targetSets(summary).length)],
  ] as const;
  const frames = plots.map(() => h('div', { class: 'ov-plot' }));
  fill(element, ...plots.map(([, title, note], at) => card(title, note, frames[at])));
  plots.forEach(([draw], at) => {
    const width = frames[at].clientWidth;
    if (width) fill(frames[at], draw(summary, link, width));
  });
}
