// The mapping between the video's pixels and the stage's, with zoom and pan.

import { $ } from "./dom.js";
import { state, update } from "./state.js";
import { clamp } from "./util.js";

const MARGIN = 12;
const MAX_ZOOM = 32;

const stageSize = () => [$("picture").clientWidth, $("picture").clientHeight];

/** The whole picture's place on the stage: [left, top, width, height] in CSS pixels. */
export function pictureRect(view = state.view) {
  const [stageWidth, stageHeight] = stageSize();
  const shape = (state.video.width * state.video.pixel_aspect) / state.video.height;
  const width = Math.max(1, Math.min(stageWidth - 2 * MARGIN, (stageHeight - 2 * MARGIN) * shape)) * view.zoom;
  const height = width / shape;
  return [stageWidth / 2 - view.centre[0] * width, stageHeight / 2 - view.centre[1] * height, width, height];
}

/** A box or a point in the video's pixels, as it lies on the stage. */
export function toStage(values, rect = pictureRect()) {
  const scale = [rect[2] / state.video.width, rect[3] / state.video.height];
  return values.map((value, i) => value * scale[i % 2] + (i < 2 ? rect[i] : 0));
}

export function toVideo([x, y]) {
  const [left, top, width, height] = pictureRect();
  return [((x - left) / width) * state.video.width, ((y - top) / height) * state.video.height];
}

/** Show a view, moved if need be so that no more of the stage is empty than must be. */
function look(zoom, centre) {
  const size = pictureRect({ zoom, centre }).slice(2);
  const half = stageSize().map((length, i) => Math.min(0.5, (length / 2 - MARGIN) / size[i]));
  update({ view: { zoom, centre: centre.map((value, i) => clamp(value, half[i], 1 - half[i])) } });
}

/** Magnify around a point of the stage, which stays where it is. */
export function zoomBy(factor, anchor = stageSize().map((length) => length / 2)) {
  const zoom = clamp(state.view.zoom * factor, 1, MAX_ZOOM);
  const size = pictureRect().slice(2);
  const offset = stageSize().map((length, i) => (anchor[i] - length / 2) / size[i]);
  look(zoom, state.view.centre.map((value, i) => value + offset[i] * (1 - state.view.zoom / zoom)));
}

export const zoomIn = () => zoomBy(1.5);
export const zoomOut = () => zoomBy(1 / 1.5);
export const zoomToFit = () => look(1, [0.5, 0.5]);

export function panBy(shift) {
  const size = pictureRect().slice(2);
  look(state.view.zoom, state.view.centre.map((value, i) => value - shift[i] / size[i]));
}
