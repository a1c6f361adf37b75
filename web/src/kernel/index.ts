// The Kernel view: linked panes over one function, all drawn from one state, which the URL holds.
import './view.css';
import './code/code.css';
import './details/details.css';
import './graph/graph.css';
import './pressure.css';
import { h } from '../ui/dom';
import { PtxPane } from './code/ptx-pane';
import { SourcePane } from './code/source-pane';
import type { KernelData, SourceCaveats, SourceFile } from './data';
import { describeFigures, describeFindings } from './details/function';
import { DetailsPane } from './details/pane';
import { panel, runKey } from './dom';
import { ancestry, reveal } from './graph/folding';
import { GraphPane } from './graph/pane';
import { divergentBranches, drawHeader, selectNext, selectPeak } from './header';
import { Listing, type SourceLine } from './model';
import { PressurePane } from './pressure';
import { split } from './splits';
import {
  colorings,
  focusOf,
  readState,
  writeState,
  type Controls,
  type Focus,
  type Pane,
  type State,
} from './state';

export type { KernelData, SourceCaveats, SourceFile };

export interface KernelHost {
  params: URLSearchParams;
  navigate(params: URLSearchParams, replace: boolean): void;
  source(path: string): Promise<SourceFile | null>;
}

/** Why there is no PTX to show. */
function notice({ damage }: KernelData): HTMLElement {
  if (!damage)
    return h(
      'p',
      'k-notice',
      'Only machine code was found for this function. Its graph, instructions and live ranges need the PTX, which nvcc keeps with -lineinfo, or -gencode with code=compute_XX.',
    );
  const text = `This function’s PTX could not be read${damage.line ? ` at line ${damage.line}` : ''}: ${damage.message}`;
  return h('div', 'k-notice k-bad', text, damage.excerpt && h('pre', {}, damage.excerpt));
}

class KernelView implements Controls {
  state: State;
  private readonly listing: Listing | null;
  private readonly root = h('div', 'k-view');
  private readonly panes: Pane[] = [];
  private readonly listening = new AbortController();
  private params: URLSearchParams;
  private focus: Focus | null = null;

  constructor(
    element: HTMLElement,
    private readonly data: KernelData,
    private readonly host: KernelHost,
  ) {
    const listing = (this.listing = data.code && new Listing(data, data.code));
    this.params = host.params;
    this.state = this.read(host.params);
    this.root.append(
      drawHeader(data, listing, this),
      ...(listing ? [this.codePanes(listing)] : [notice(data), this.machinePanes()]),
    );
    element.append(this.root);
    if (listing)
      document.addEventListener('keydown', (event) => this.press(event, listing), {
        signal: this.listening.signal,
      });
    this.show();
  }

  private add(pane: Pane): HTMLElement {
    this.panes.push(pane);
    return pane.element;
  }

  private sourcePane(): HTMLElement | undefined {
    const { data, listing, host } = this;
    return data.files.length
      ? this.add(new SourcePane(data, listing, this, (path) => host.source(path)))
      : undefined;
  }

  private codePanes(listing: Listing): HTMLElement {
    const graph = listing.count ? this.add(new GraphPane(listing, this)) : undefined;
    const ptx = this.add(new PtxPane(listing, this));
    const details = this.add(new DetailsPane({ data: this.data, listing, controls: this }));
    const pressure = listing.count ? this.add(new PressurePane(listing, this)) : undefined;
    const left = split('column', [split('row', [graph, 52], [ptx, 48]), 76], [pressure, 24]);
    return split('row', [left, 68], [split('column', [this.sourcePane(), 40], [details, 60]), 32]);
  }

  private machinePanes(): HTMLElement {
    const context = { data: this.data, listing: null, controls: this };
    const figures = panel(
      'Figures',
      '',
      [],
      h('div', { class: 'k-prose', tabindex: 0 }, ...describeFigures(context)),
    );
    const findings = panel(
      'Findings',
      '',
      [],
      h('div', { class: 'k-prose', tabindex: 0 }, ...describeFindings(context)),
    );
    return split('row', [figures, 30], [findings, 30], [this.sourcePane(), 40]);
  }

  /** A link that names only a line opens the graph down to it. */
  private read(params: URLSearchParams): State {
    const { listing } = this;
    const state = readState(params, this.data, listing);
    if (!listing || state.at === null) return state;
    const { tree } = listing.code;
    const isFolded = ancestry(tree, tree.region_of[listing.blockOf[state.at]]).some((id) =>
      state.folded.includes(id),
    );
    return isFolded || state.unfolded.length ? state : { ...state, ...reveal(listing, state, state.at) };
  }

  private show(): void {
    const before = this.focus;
    this.focus = focusOf(this.state, this.listing);
    for (const pane of this.panes) pane.show(this.focus, before);
  }

  change(change: Partial<State>, replace = false): void {
    this.state = { ...this.state, ...change };
    this.show();
    const params = writeState(this.params, this.state, this.data, this.listing);
    if (params.toString() === this.params.toString()) return;
    this.params = params;
    this.host.navigate(new URLSearchParams(params), replace);
  }

  select(selection: Partial<State>, replace = false): void {
    const { at = null } = selection;
    const folds = this.listing && at !== null ? reveal(this.listing, this.state, at) : {};
    this.change({ at, register: null, place: null, tab: null, ...selection, ...folds }, replace);
  }

  selectPlace(place: SourceLine): void {
    const made = this.listing?.madeBy(place) ?? [];
    this.select({ place, at: made.find((at) => at === this.state.at) ?? made[0] ?? null });
  }

  private press(event: Event, listing: Listing): void {
    const findings = [...listing.marks]
      .filter(([, marks]) => !['peak', 'divergent'].includes(marks[0].kind))
      .map(([at]) => at);
    const accesses = listing.code.accesses
      .filter(({ space }) => ['global', 'shared'].includes(space))
      .map(({ at }) => at);
    const steps = Object.entries({ f: findings, d: divergentBranches(listing), m: accesses });
    runKey(event, {
      ...Object.fromEntries(steps.map(([key, among]) => [key, () => selectNext(this, among)])),
      ...Object.fromEntries(
        steps.map(([key, among]) => [key.toUpperCase(), () => selectNext(this, among, -1)]),
      ),
      p: () => selectPeak(listing, this),
      c: () =>
        this.change({ color: colorings[(colorings.indexOf(this.state.color) + 1) % colorings.length] }, true),
      Escape: () => this.select({}),
    });
  }

  update(params: URLSearchParams): void {
    if (params.toString() === this.params.toString()) return;
    this.params = params;
    this.state = this.read(params);
    this.show();
  }

  destroy(): void {
    this.listening.abort();
    for (const pane of this.panes) pane.destroy?.();
    this.root.remove();
  }
}

/** The view fills `element`, which must be in the document and have a height. */
export function mountKernel(
  element: HTMLElement,
  data: KernelData,
  host: KernelHost,
): { update(params: URLSearchParams): void; destroy(): void } {
  return new KernelView(element, data, host);
}
