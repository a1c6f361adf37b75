// The control-flow graph: folded by regions, coloured by an analysis, and linked to the selection.
import { h } from '../../ui/dom';
import { formatCount } from '../../ui/format';
import { clamp, panel, runKey, tool } from '../dom';
import { sign } from '../marks';
import type { Listing } from '../model';
import { colorings, hasMoved, type Coloring, type Controls, type Focus, type Pane } from '../state';
import { Camera } from './camera';
import { drawEdges, drawTags, edgeLegend } from './edges';
import { fold, foldGraph, openRegions, unfold, type FoldedGraph } from './folding';
import { layOut, type Box, type Layout } from './layout';
import { drawNode, nodeName, regionTitle, type NodeView } from './nodes';
import { describeShade, shadeOf } from './shading';

interface Scene {
  /** Tells whether the next focus needs another. */
  key: string;
  graph: FoldedGraph;
  views: NodeView[];
  layout: Layout;
}

const placeAt = ({ x, y, width, height }: Box) =>
  `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;

function joinsOf({ code, blockOf }: Listing): Set<number | null> {
  return new Set(
    code.branches.filter(({ divergent }) => divergent).map(({ at }) => code.blocks[blockOf[at]].rejoins),
  );
}

export class GraphPane implements Pane {
  readonly element: HTMLElement;
  private readonly drawing = h('div', { class: 'k-drawing', click: (event) => this.click(event) });
  private readonly summary = h('span', 'k-dim k-grow');
  private readonly shades = h('div', 'k-keys');
  private readonly colors: HTMLSelectElement;
  private readonly camera: Camera;
  private scene: Scene | null = null;
  /** The block to hold still through the next layout. */
  private anchor: number | null = null;

  constructor(
    private readonly listing: Listing,
    private readonly controls: Controls,
  ) {
    const keydown = (event: Event) => this.press(event);
    const window = h(
      'div',
      { class: 'k-window', tabindex: 0, role: 'application', 'aria-label': 'Graph', keydown },
      this.drawing,
    );
    this.camera = new Camera(window, this.drawing);
    const change = () => controls.change({ color: this.colors.value as Coloring });
    this.colors = h(
      'select',
      { 'aria-label': 'Colour by', title: 'Colour by (c)', change },
      ...colorings.map((name) => h('option', {}, name)),
    );
    const tools = [
      this.summary,
      this.colors,
      tool('Fold', 'Fold the region around the selection (Backspace)', () => this.foldSelection()),
      tool('Reset', 'Fold as at first', () => controls.change({ unfolded: [], folded: [] })),
    ];
    const zooms = h(
      'div',
      'k-zooms',
      tool('+', 'Zoom in (+)', () => this.camera.zoom(1.4)),
      tool('−', 'Zoom out (-)', () => this.camera.zoom(1 / 1.4)),
      tool('Fit', 'Show the whole graph (0)', () => this.fit()),
    );
    const signs = [h('span', 'k-key', sign('peak'), 'peak'), h('span', 'k-key', sign('warning'), 'finding')];
    const legend = h('div', 'k-legend', this.shades, h('div', 'k-keys', ...edgeLegend(), ...signs));
    this.element = panel('Control flow', 'k-graph', tools, h('div', 'k-stage', window, zooms), legend);
  }

  show(focus: Focus, before: Focus | null): void {
    const old = this.scene;
    const scene = (this.scene = this.sceneFor(focus));
    if (scene !== old || focus.color !== before?.color) this.shade(scene, focus.color);
    this.highlight(scene, focus);
    const boxOf = ({ layout, graph }: Scene, block: number) => layout.nodes[graph.nodeOf[block]];
    const block = this.listing.blockOf[focus.at ?? this.listing.code.peak?.at ?? 0];
    if (!old) return this.camera.start(scene.layout, boxOf(scene, block));
    const top = ({ x, y, width }: Box) => ({ x: x + width / 2, y });
    const anchor = this.anchor ?? block;
    if (scene !== old) this.camera.follow(top(boxOf(old, anchor)), top(boxOf(scene, anchor)));
    if (scene !== old || (focus.at !== null && hasMoved(focus, before)))
      this.camera.show(scene.layout, boxOf(scene, anchor));
    this.anchor = null;
  }

  /** Loops and unrolled copies get a frame, and so does what the reader unfolded. */
  private sceneFor(focus: Focus): Scene {
    const { listing } = this;
    const { tree } = listing.code;
    const open = openRegions(tree, focus);
    const isFramed = (id: number) =>
      ['loop', 'repeat'].includes(tree.regions[id].kind) || focus.unfolded.includes(id);
    const framed = new Set([...open].filter(isFramed));
    const key = [open, framed].map((regions) => [...regions].sort().join()).join(';');
    if (key === this.scene?.key) return this.scene;
    const graph = foldGraph(listing, open);
    const joins = joinsOf(listing);
    const views = graph.nodes.map((node) =>
      drawNode(listing, node, node.block !== null && joins.has(node.block)),
    );
    const layout = layOut(
      graph,
      views.map(({ width, height }) => ({ width, height })),
      tree,
      framed,
    );
    const scene = { key, graph, views, layout };
    this.draw(scene);
    return scene;
  }

  private draw({ graph, views, layout }: Scene): void {
    const { listing } = this;
    const frames = [...layout.frames].sort(([a], [b]) => a - b);
    views.forEach(({ element }, id) => (element.style.cssText = placeAt(layout.nodes[id])));
    this.drawing.replaceChildren(
      ...frames.map(([region, box]) =>
        h('div', {
          class: `k-frame k-frame-${listing.code.tree.regions[region].kind}`,
          style: placeAt(box),
        }),
      ),
      drawEdges(graph, layout),
      ...views.map(({ element }) => element),
      ...frames.map(([region, { x, y }]) =>
        h(
          'div',
          {
            class: 'k-frame-title',
            'data-fold': region,
            title: 'Click to fold',
            style: `left: ${x}px; top: ${y}px`,
          },
          `− ${regionTitle(listing, region)}`,
        ),
      ),
      ...drawTags(graph, layout, (node) => nodeName(listing, graph.nodes[node])),
    );
    const total = listing.code.blocks.length;
    const hidden = total - graph.nodes.filter(({ block }) => block !== null).length;
    this.summary.textContent = this.summary.title =
      formatCount(total, 'block') + (hidden ? `, ${hidden.toLocaleString('en')} folded` : '');
  }

  private shade({ graph, views }: Scene, color: Coloring): void {
    const { code } = this.listing;
    const shading = code.shadings[color];
    graph.nodes.forEach((node, id) => {
      views[id].element.dataset.shade = shadeOf(shading, node);
      views[id].note.textContent = describeShade(code, color, node);
    });
    this.colors.value = color;
    const swatch = (name: string) => h('span', { class: 'k-swatch', 'data-shade': name });
    this.shades.replaceChildren(
      h('b', {}, shading?.title.replace(/^./, (first) => first.toUpperCase()) ?? ''),
      ...(shading?.legend ?? []).map(({ name, meaning }) => h('span', 'k-key', swatch(name), meaning)),
    );
  }

  private highlight({ graph, views }: Scene, { at, related, register }: Focus): void {
    const nodeAt = (instruction: number) => graph.nodeOf[this.listing.blockOf[instruction]];
    const holders = new Set(related.map(nodeAt));
    const isRelated = new Set(related);
    const live = new Set<number>();
    for (const [first, last] of register?.live ?? [])
      for (let block = this.listing.blockOf[first]; block <= this.listing.blockOf[last]; block++)
        live.add(graph.nodeOf[block]);
    views.forEach(({ element, rows }, id) => {
      element.classList.toggle('k-selected', at !== null && nodeAt(at) === id);
      element.classList.toggle('k-related', holders.has(id));
      element.classList.toggle('k-live', live.has(id));
      for (const row of rows) {
        row.element.classList.toggle('k-selected', at !== null && row.begin <= at && at < row.end);
        row.element.classList.toggle('k-related', row.end - row.begin === 1 && isRelated.has(row.begin));
      }
    });
  }

  private refold(change: typeof fold, region: number): void {
    const { tree } = this.listing.code;
    this.anchor = tree.order[tree.regions[region].begin];
    this.controls.change(change(tree, this.controls.state, region));
  }

  private click({ target }: Event): void {
    const data = (target as Element).closest<HTMLElement>(
      '[data-at], [data-block], [data-region], [data-fold]',
    )?.dataset;
    if (data?.at) this.controls.select({ at: Number(data.at) });
    else if (data?.block) this.controls.select({ at: this.listing.code.blocks[Number(data.block)].begin });
    else if (data?.region) this.refold(unfold, Number(data.region));
    else if (data?.fold) this.refold(fold, Number(data.fold));
  }

  /** The peak's, if nothing is selected. */
  private currentNode({ graph }: Scene): number {
    return graph.nodeOf[this.listing.blockOf[this.controls.state.at ?? this.listing.code.peak?.at ?? 0]];
  }

  private foldSelection(): void {
    if (this.scene) this.refold(fold, this.scene.graph.nodes[this.currentNode(this.scene)].within);
  }

  private fit(): void {
    if (this.scene) this.camera.fit(this.scene.layout);
  }

  private press(event: Event): void {
    if (!this.scene) return;
    const { nodes } = this.scene.graph;
    const current = this.currentNode(this.scene);
    const step = (by: number) => () => {
      const [block] = nodes[clamp(current + by, 0, nodes.length - 1)].blocks;
      this.controls.change(
        { at: this.listing.code.blocks[block].begin, register: null, place: null, tab: null },
        true,
      );
    };
    runKey(event, {
      ArrowDown: step(1),
      ArrowUp: step(-1),
      ArrowLeft: () => this.camera.pan(80, 0),
      ArrowRight: () => this.camera.pan(-80, 0),
      Enter: () => this.refold(unfold, nodes[current].region ?? nodes[current].within),
      Backspace: () => this.foldSelection(),
      '+': () => this.camera.zoom(1.4),
      '=': () => this.camera.zoom(1.4),
      '-': () => this.camera.zoom(1 / 1.4),
      '0': () => this.fit(),
    });
  }

  destroy(): void {
    this.camera.destroy();
  }
}
