// Panes side by side or one above the other, with a bar between them that can be dragged.
import { h } from '../ui/dom';
import { withStorage } from '../ui/storage';
import { clamp, runKey } from './dom';

type Direction = 'row' | 'column';

/** A bar's position is remembered for all functions that have the same panes on each side of it. */
function keyOf(direction: Direction, ...sides: HTMLElement[]): string {
  const names = sides.map((side) =>
    [side, ...side.querySelectorAll<HTMLElement>('.k-panel')].flatMap(({ dataset }) => dataset.pane ?? []),
  );
  return `ptxstat-split ${direction} ${names.join(' ')}`;
}

function bar(direction: Direction, before: HTMLElement, after: HTMLElement): HTMLElement {
  const isRow = direction === 'row';
  const length = (pane: HTMLElement) => (isRow ? pane.offsetWidth : pane.offsetHeight);
  const key = keyOf(direction, before, after);
  const divide = (wanted: number) => {
    const weight = Number(before.style.flexGrow) + Number(after.style.flexGrow);
    const share = clamp(wanted, 0.08, 0.92);
    before.style.flexGrow = String(weight * share);
    after.style.flexGrow = String(weight * (1 - share));
  };
  const move = (pixels: number) => {
    const share = (length(before) + pixels) / (length(before) + length(after));
    divide(share);
    withStorage((storage) => storage.setItem(key, String(share)));
  };
  const remembered = Number(withStorage((storage) => storage.getItem(key)));
  if (remembered) divide(remembered);
  const [less, more] = isRow ? ['ArrowLeft', 'ArrowRight'] : ['ArrowUp', 'ArrowDown'];
  const element = h('div', {
    class: 'k-splitter',
    role: 'separator',
    tabindex: 0,
    'aria-label': 'Resize the panes',
    'aria-orientation': isRow ? 'vertical' : 'horizontal',
    keydown: (event) => runKey(event, { [less]: () => move(-40), [more]: () => move(40) }),
  });
  element.onpointerdown = (event) => {
    event.preventDefault();
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = ({ pointerId, clientX, clientY }) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    if (element.hasPointerCapture(pointerId))
      move(isRow ? clientX - x - width / 2 : clientY - y - height / 2);
  };
  return element;
}

/** Each pane comes with its share of the room. Missing ones are left out. */
export function split(direction: Direction, ...parts: [HTMLElement | undefined, number][]): HTMLElement {
  const element = h('div', `k-split k-split-${direction}`);
  let before: HTMLElement | null = null;
  for (const [pane, share] of parts) {
    if (!pane) continue;
    pane.style.flexGrow = String(share);
    if (before) element.append(bar(direction, before, pane));
    element.append((before = pane));
  }
  return element;
}
