// Paints the picture and its boxes in one go, so that a box never lies over another frame.

import { $, blankContext, oncePerRefresh, theme } from "./dom.js";
import { nameOf } from "./objects.js";
import { selected, state, watch } from "./state.js";
import { pointAt } from "./tracks.js";
import { clamp } from "./util.js";
import { pictureRect, toStage } from "./view.js";

const canvas = $("picture");
const TAG_HEIGHT = 18;
const TAG_CHARACTERS = 28;
/** With more boxes than this, only the selected one is named, or the names would hide the picture. */
const NAMED_BOXES = 12;
/** A polygon whose corners are all this near the box's, in screen pixels, would only blur its outline. */
const VISIBLE_TILT = 8;

function outline(context, colour, width) {
  for (const [style, extra] of [["#0006", 2], [colour, 0]]) {
    context.strokeStyle = style;
    context.lineWidth = width + extra;
    context.stroke();
  }
}

function drawTag(context, object, point, [x, y, width, height]) {
  if (x > canvas.clientWidth || y > canvas.clientHeight || x + width < 0 || y + height < 0) return;
  const letters = [...nameOf(object)];
  const name = letters.slice(0, TAG_CHARACTERS).join("") + (letters.length > TAG_CHARACTERS ? "…" : "");
  const text = point.state === "keyframe" ? `◆ ${name}` : name;
  const tagWidth = context.measureText(text).width + 10;
  const left = clamp(x - 1, 0, canvas.clientWidth - tagWidth);
  const top = Math.max(0, y - TAG_HEIGHT - 5);
  context.fillStyle = object.colour;
  context.beginPath();
  context.roundRect(left, top, tagWidth, TAG_HEIGHT, 3);
  context.fill();
  context.fillStyle = theme.stage;
  context.fillText(text, left + 5, top + TAG_HEIGHT / 2 + 1);
}

function drawHandles(context, [x, y, width, height]) {
  context.beginPath();
  for (const left of [x, x + width]) for (const top of [y, y + height]) context.rect(left - 2.5, top - 2.5, 5, 5);
  outline(context, "#fff", 1);
  context.fillStyle = "#fff";
  context.fill();
}

function isTilted(corners, [x, y, width, height]) {
  const offset = (at, start, length) => Math.abs(Math.abs(at - start - length / 2) - length / 2);
  return corners.some(([left, top]) => Math.hypot(offset(left, x, width), offset(top, y, height)) > VISIBLE_TILT);
}

function drawBox(context, object, point, rect) {
  const box = toStage(point.box, rect);
  context.beginPath();
  context.rect(...box);
  context.setLineDash(point.state === "interpolated" ? [6, 5] : []);
  outline(context, object.colour, object.id === state.selectedId ? 2 : 1.5);
  const corners = (point.polygon ?? []).map((corner) => toStage(corner, rect));
  if (isTilted(corners, box)) {
    context.beginPath();
    for (const corner of corners) context.lineTo(...corner);
    context.closePath();
    outline(context, object.colour, 0.75);
  }
  context.setLineDash([]);
}

function draw() {
  const context = blankContext(canvas);
  const { picture } = state;
  canvas.dataset.frame = picture?.frame ?? "";
  if (!picture) return;
  const rect = pictureRect();
  context.imageSmoothingEnabled = rect[2] < 8 * state.video.width; // Close up, show the pixels themselves.
  context.drawImage(picture.bitmap, ...rect);

  const current = selected();
  const shown = [...state.objects.filter((object) => object !== current), current]
    .map((object) => [object, object === current && state.dragged ? { box: state.dragged } : pointAt(object, picture.frame)])
    .filter(([, point]) => point?.box);
  for (const [object, point] of shown) {
    const box = toStage(point.box, rect);
    drawBox(context, object, point, rect);
    if (object === current ? !state.dragged : shown.length <= NAMED_BOXES) drawTag(context, object, point, box);
    if (object === current && !state.playing) drawHandles(context, box);
  }
}

const redraw = oncePerRefresh(draw);
watch(["video", "picture", "objects", "selectedId", "tracks", "dragged", "view", "playing"], redraw);
new ResizeObserver(redraw).observe(canvas);

watch(["video", "frame", "picture", "pictureError"], () => {
  const message = state.video.gone ? "This video has been deleted. Its trajectories can still be downloaded." : state.pictureError;
  $("stage-message").textContent = message;
  $("stage-message").hidden = !message;
  $("loading").hidden = Boolean(message) || state.picture?.frame === state.frame;
});
