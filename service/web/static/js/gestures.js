// The pointer on the picture: draw, move and resize the selected object's box, select another, zoom and pan.

import { $, pointIn } from "./dom.js";
import { setKey } from "./objects.js";
import { seek } from "./player.js";
import { selected, state, update, watch } from "./state.js";
import { pointAt } from "./tracks.js";
import { clamp } from "./util.js";
import { panBy, toStage, toVideo, zoomBy } from "./view.js";

const canvas = $("picture");
/** In CSS pixels: how near an edge counts as on it, and how far a press must travel to be a drag. */
const REACH = 7;
const DRAG_DISTANCE = 4;

/** The press under way: {from, last, reshape, moved}. Without `reshape` it pans. */
let gesture = null;

const boxOf = (object) => pointAt(object, state.picture.frame)?.box;
const videoSize = () => [state.video.width, state.video.height];
const inPicture = (point) => point.map((value, axis) => clamp(value, 0, videoSize()[axis]));

function between([x1, y1], [x2, y2]) {
  return [Math.min(x1, x2), Math.min(y1, y2), Math.abs(x2 - x1), Math.abs(y2 - y1)];
}

/** What a stage point holds of a box, for each axis: -1 its near edge, 1 its far edge, 0 neither. Null if it misses. */
function grip(box, point) {
  const shown = toStage(box);
  const sides = point.map((value, axis) => {
    const [offset, length] = [value - shown[axis], shown[axis + 2]];
    const inward = Math.min(REACH, length / 4); // A small box keeps a middle to move it by.
    if (offset < -REACH || offset > length + REACH) return null;
    return offset < inward ? -1 : Number(offset > length - inward);
  });
  return sides.includes(null) ? null : sides;
}

/** What a press here would do: the cursor that says so, and the box for each later place of the pointer. */
function toolAt(point, drawAnew) {
  const from = toVideo(point);
  const box = boxOf(selected());
  const sides = box && !drawAnew && grip(box, point);
  if (!sides) return { cursor: "crosshair", reshape: (to) => between(inPicture(from), inPicture(to)) };
  if (sides.every((side) => side === 0)) {
    // The box may cross the picture's edge, as its target may, but its centre stays inside.
    const reshape = (to) => {
      const centre = inPicture(to.map((value, axis) => box[axis] + box[axis + 2] / 2 + value - from[axis]));
      return [centre[0] - box[2] / 2, centre[1] - box[3] / 2, box[2], box[3]];
    };
    return { cursor: "move", reshape };
  }
  const corner = (side, to) =>
    to.map((value, axis) => {
      const edge = box[axis] + (side === 1 ? box[axis + 2] : 0);
      return sides[axis] === side ? edge + value - from[axis] : edge;
    });
  const cursor = `${["n", "", "s"][sides[1] + 1]}${["w", "", "e"][sides[0] + 1]}-resize`;
  return { cursor, reshape: (to) => between(corner(-1, to), corner(1, to)) };
}

/** Select the smallest box under a point, so that one inside another can be reached. */
function selectAt(point) {
  const area = (object) => boxOf(object)[2] * boxOf(object)[3];
  const hits = state.objects.filter((object) => boxOf(object) && grip(boxOf(object), point));
  if (hits.length) update({ selectedId: hits.sort((a, b) => area(a) - area(b))[0].id });
}

export function cancelGesture() {
  gesture = null;
  update({ dragged: null });
}

canvas.onpointerdown = (event) => {
  if (!state.picture) return;
  const point = pointIn(canvas, event);
  const draws = event.button === 0;
  if (draws) seek(state.picture.frame); // The box belongs to the picture that the user sees.
  gesture = { from: point, last: point, reshape: draws ? toolAt(point, event.shiftKey).reshape : null, moved: false };
  canvas.setPointerCapture(event.pointerId);
};

canvas.onpointermove = (event) => {
  if (!state.picture) return;
  const point = pointIn(canvas, event);
  if (!gesture) {
    canvas.style.cursor = toolAt(point, event.shiftKey).cursor;
  } else if (gesture.reshape) {
    gesture.moved ||= Math.hypot(point[0] - gesture.from[0], point[1] - gesture.from[1]) >= DRAG_DISTANCE;
    if (gesture.moved) update({ dragged: gesture.reshape(toVideo(point)) });
  } else {
    panBy([point[0] - gesture.last[0], point[1] - gesture.last[1]]);
    gesture.last = point;
  }
};

canvas.onpointerup = () => {
  const box = state.dragged;
  if (gesture?.reshape && !gesture.moved) selectAt(gesture.from);
  cancelGesture();
  if (box && box[2] >= 1 && box[3] >= 1) setKey(state.picture.frame, box);
};

canvas.onpointercancel = cancelGesture;
canvas.oncontextmenu = (event) => event.preventDefault();

canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 400), pointIn(canvas, event));
  },
  { passive: false },
);

// A key pressed in the middle of a drag must not carry the box to another frame or object.
watch(["frame", "selectedId"], () => gesture?.reshape && cancelGesture());
