// A comparison: how many functions fared how, the totals of each metric, and the functions themselves.
import type { Info } from '../data/source';
import { button, card, h, type Child } from '../ui/dom';
import { formatCount, formatNumber, formatValue, functionName } from '../ui/format';
import { empty } from '../ui/states';
import { CHANGE_KINDS, type ChangedFunction, type ChangeKind, type Comparison, type Total } from './data';
import { linkTo, linkToFunction, linkToKernel, type Place } from './place';
import { reasonText } from './rows';

const FUNCTIONS_AT_ONCE = 50;
const CHANGES_AT_ONCE = 6;
export const TITLES: Record<ChangeKind, string> = {
  worse: 'Worse',
  better: 'Better',
  changed: 'Otherwise changed',
  added: 'Added',
  removed: 'Removed',
};
const LEADING = [
  'registers',
  'registers_estimated',
  'occupancy',
  'stack_bytes',
  'spill_store_bytes',
  'live_peak',
  'instructions',
];

/** Most telling first. */
function ordered<Item extends { metric: string | null }>(changes: Item[]): Item[] {
  const rank = ({ metric }: Item) => [...LEADING, metric].indexOf(metric);
  return [...changes].sort((a, b) => rank(a) - rank(b));
}

function describe(info: Info, total: Total) {
  const metric = info.metrics.find(({ name }) => name === total.metric);
  const [old, now] = [total.old, total.new].map(
    (value) => (total.estimated ? '~' : '') + formatValue(value, metric),
  );
  const percent = (100 * (total.new - total.old)) / total.old;
  const size = Math.abs(percent) < 0.05 ? Math.abs(percent).toPrecision(1) : Math.abs(percent).toFixed(1);
  const share = total.old && percent ? `${percent > 0 ? '+' : '−'}${size}%` : '';
  return { old, now, share, help: metric?.help };
}

function totalsTable(info: Info, { totals }: Comparison): Child {
  const numbers = (tag: 'th' | 'td', ...cells: Child[]) =>
    cells.map((cell) => h(tag, { class: 'ui-number' }, cell));
  const rows = ordered(totals).map((total) => {
    const { old, now, share, help } = describe(info, total);
    const counts = [total.helped, total.hurt].map((count) =>
      h('span', { class: !count && 'ui-faint' }, formatNumber(count)),
    );
    const change = h('b', { class: `cmp-${total.tone}` }, share);
    return h(
      'tr',
      {},
      h('td', { title: help }, h('code', {}, total.metric)),
      ...numbers('td', old, now, change, ...counts),
    );
  });
  const head = h('tr', {}, h('th', {}, 'Metric'), ...numbers('th', 'Old', 'New', 'Change', 'Helped', 'Hurt'));
  const table = h('table', {}, h('thead', {}, head), h('tbody', {}, ...rows));
  return (
    rows.length > 0 &&
    card(
      'Totals',
      'over the functions in both; a ratio is their mean',
      h('div', { class: 'cmp-scroll' }, table),
    )
  );
}

/** The first items, and a button for the next ones. */
function gradually<Item>(items: Item[], step: number, draw: (item: Item) => HTMLElement): HTMLElement[] {
  const rest = items.slice(step);
  const more: HTMLElement = button(
    `${formatNumber(rest.length)} more`,
    () => more.replaceWith(...gradually(rest, FUNCTIONS_AT_ONCE, draw)),
    { class: 'cmp-more' },
  );
  return [...items.slice(0, step).map(draw), ...(rest.length ? [more] : [])];
}

/** The changes that decide the verdict come first. */
export function chips({ changes }: ChangedFunction): Child {
  const sorted = ordered(changes).sort((a, b) => +b.decides - +a.decides);
  const drawn = gradually(sorted, CHANGES_AT_ONCE, ({ tone, text }) =>
    h('span', `cmp-chip cmp-${tone}`, text),
  );
  return changes.length > 0 && h('div', 'cmp-chips', ...drawn);
}

export function tags({ target, variant, file }: ChangedFunction): Child[] {
  return [target, variant, file].map((text) => text && h('span', 'ui-tag', text));
}

const sentence = (text: string) => text[0].toUpperCase() + text.slice(1) + '.';

export function warnings({ errors }: Comparison): Child {
  const texts = errors.map((error) => h('p', {}, sentence(error)));
  return errors.length > 0 && h('div', { class: 'cmp-notice', role: 'alert' }, ...texts);
}

/** A function of both builds leads to its two versions, and any other to the Kernel view of its own side. */
function entry(place: Place, kind: ChangeKind, item: ChangedFunction): HTMLElement {
  const isPaired = kind !== 'added' && kind !== 'removed';
  const href = isPaired
    ? linkToFunction(place, item)
    : linkToKernel(item, kind === 'added' ? 'new' : 'old', place);
  const name = functionName(item.demangled);
  return h(
    'article',
    { class: 'cmp-function' },
    h(
      'header',
      {},
      href ? h('a', { href }, name) : name,
      h('span', 'cmp-tags', ...tags(item)),
      isPaired && h('a', { href, class: 'cmp-open' }, 'Side by side'),
    ),
    chips(item),
    item.reasons.length > 0 &&
      h('ul', 'cmp-reasons', ...item.reasons.map((reason) => h('li', {}, ...reasonText(reason)))),
  );
}

function tiles(place: Place, shown: ChangeKind): HTMLElement {
  const links = CHANGE_KINDS.map((kind) => {
    const { count } = place.comparison[kind];
    return h(
      'a',
      { class: 'ui-card', href: linkTo(place, { show: kind }), 'aria-current': `${kind === shown}` },
      h('b', { class: count ? `cmp-${kind}` : 'ui-faint' }, formatNumber(count)),
      ` ${TITLES[kind]}`,
    );
  });
  return h('nav', { class: 'cmp-tiles', 'aria-label': 'Kinds of change' }, ...links);
}

export const firstKind = (comparison: Comparison) => CHANGE_KINDS.find((kind) => comparison[kind].count);

export function drawComparison(info: Info, place: Place): Child[] {
  const { comparison, params } = place;
  const compared = `${formatCount(comparison.compared, 'function')} in both builds`;
  const notes = h('p', { class: 'ui-dim cmp-notes' }, sentence([compared, ...comparison.notes].join('; ')));
  const kind = CHANGE_KINDS.find((each) => each === params.get('show')) ?? firstKind(comparison);
  if (!kind) return [warnings(comparison), empty('No figure changed', notes)];
  const { count, functions } = comparison[kind];
  const entries = gradually(functions, FUNCTIONS_AT_ONCE, (item) => entry(place, kind, item));
  const note =
    count > functions.length
      ? `the first ${formatNumber(functions.length)}; ptxstat diff --format json has all`
      : kind === 'worse' && 'the worst first';
  const list = card(
    TITLES[kind],
    note,
    h('div', { class: 'cmp-scroll' }, ...entries, !count && empty('None')),
  );
  return [
    warnings(comparison),
    tiles(place, kind),
    h('div', { class: 'cmp-panes' }, list, totalsTable(info, comparison)),
    notes,
  ];
}
