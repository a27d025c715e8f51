// Whether an element shows something other than text.

import {
  hasLayout,
  is,
  isTransparent,
  isVisible,
  styleOf,
  type View,
} from '../../../locator/src/dom/tree.ts';

const GRAPHICS = 'img, canvas, video, audio, iframe, input, textarea, select, button, progress, meter';
const SHAPES = 'circle, ellipse, foreignObject, image, line, path, polygon, polyline, rect, use';

/** WebGL and WebGPU clear their pixels once they are shown. */
const unreadable = new WeakSet<HTMLCanvasElement>();

/** A canvas cannot be asked for its kind of context without being given one. */
export function watchCanvases(view: View): void {
  const { prototype } = view.HTMLCanvasElement;
  prototype.getContext = new Proxy(prototype.getContext, {
    apply(original, canvas: HTMLCanvasElement, args: unknown[]): unknown {
      const context = Reflect.apply(original, canvas, args);
      if (context && args[0] !== '2d') unreadable.add(canvas);
      return context;
    },
  });
}

export function isGraphic(element: Element): boolean {
  if (!isVisible(element) || isTransparent(element)) return false;
  const { backgroundColor, backgroundImage } = styleOf(element);
  const isPainted =
    !/^(rgba\(0, 0, 0, 0\)|transparent|)$/.test(backgroundColor) || /\(/.test(backgroundImage);
  if (isPainted) return true;
  if (element.matches('svg')) return !!element.querySelector(SHAPES);
  return is(element, 'canvas') && hasLayout(element) ? isDrawnOn(element) : element.matches(GRAPHICS);
}

function isDrawnOn(canvas: HTMLCanvasElement): boolean {
  const { width, height } = canvas;
  if (!width || !height) return false;
  if (unreadable.has(canvas)) return true;
  try {
    const copy = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
    copy?.drawImage(canvas, 0, 0);
    return !copy || new Uint32Array(copy.getImageData(0, 0, width, height).data.buffer).some(Boolean);
  } catch {
    // It holds a picture from another origin.
    return true;
  }
}
