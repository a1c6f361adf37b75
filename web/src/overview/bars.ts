// The overview's bar charts: tensor shapes, memory spaces and targets.
import * as Plot from '@observablehq/plot';
import { equals, multiplyName } from '../data/filter';
import { SPACES, type Group, type Summary } from '../data/source';
import { formatCount, formatNumber, textWidth } from '../ui/format';
import { groupedBy, key, nothing, total, type Chart, type PlotContext, type Size } from './chart';

const MOST_BARS = 8;
const compact = new Intl.NumberFormat('en-US', { notation: 'compact', maximumFractionDigits: 1 });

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
function barChart(all: Bar[], { width, height }: Size): Element {
  const bars = all
    .sort((a, b) => sizeOf(b) - sizeOf(a) || a.label.localeCompare(b.label))
    .slice(0, MOST_BARS);
  const parts = bars.flatMap(({ label, parts }) =>
    parts.map(([value, colour]) => ({ label, value, colour })),
  );
  const marginLeft = 12 + Math.max(...bars.map(({ label }) => textWidth(label, '11px var(--font)')));
  const marginRight = 48;
  const rows = { y: 'label', x: sizeOf(bars[0]), insetLeft: -marginLeft, insetRight: -marginRight, rx: 4 };
  return Plot.plot({
    width,
    height: Math.min(height, bars.length * 26),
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

function shapes({ summary, link }: PlotContext, size: Size): Element {
  const bars = summary.shapes.map(([family, shape, count]) => {
    const href = link([equals('multiply', multiplyName(family, shape))]);
    return countBar(`${family} ${shape ?? '(unknown)'}`, count, 'var(--green)', href);
  });
  return bars.length ? barChart(bars, size) : nothing('No matrix multiply was found.');
}

function spaces({ summary: { groups }, link }: PlotContext, size: Size): Element {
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
  return bars.length ? barChart(bars, size) : nothing('No load or store was found in PTX.');
}

function targetSets({ groups }: Summary): Group[][] {
  return groupedBy(
    groups.filter((group) => group[3]),
    (group) => String(group[3]),
  );
}

function targets({ summary, link }: PlotContext, size: Size): Element {
  const bars = targetSets(summary).map((set) => {
    const target = String(set[0][3]);
    return countBar(target, total(set), 'var(--purple)', link([equals('target', target)]));
  });
  return bars.length ? barChart(bars, size) : nothing('No target is named.');
}

function barsNote(count: number): string {
  return count > MOST_BARS ? `top ${MOST_BARS} of ${formatNumber(count)}` : 'functions';
}

export const barCharts: Chart[] = [
  {
    name: 'tensor',
    tab: 'Tensor',
    title: 'Tensor shapes',
    note: ({ summary }) => barsNote(summary.shapes.length),
    draw: shapes,
  },
  {
    name: 'memory',
    tab: 'Memory',
    title: 'Memory in PTX',
    note: () => key(['loads', 'var(--blue)'], ['stores', 'var(--sky)']),
    draw: spaces,
  },
  {
    name: 'targets',
    tab: 'Targets',
    title: 'Targets',
    note: ({ summary }) => barsNote(targetSets(summary).length),
    draw: targets,
  },
];
