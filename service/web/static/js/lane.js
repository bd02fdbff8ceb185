// Paints one object's lane of the timeline.

import { theme } from "./dom.js";
import { absentSpans, STATES, trackOf } from "./tracks.js";

const [INTERPOLATED, LOST, ABSENT] = ["interpolated", "lost", "absent"].map((name) => STATES.indexOf(name));
const REVIEW_HEIGHT = 3;

/** Where many frames share a pixel, it shows their worst, so that no lost frame hides in a long video. */
function worstOf(track, firstRow, endRow) {
  let [confidence, state] = [Infinity, 0];
  for (let row = Math.max(0, firstRow); row < Math.min(endRow, track.states.length); row += 1) {
    if (track.states[row] === ABSENT) continue;
    confidence = Math.min(confidence, track.confidence[row]);
    state = Math.max(state, track.states[row]);
  }
  return { confidence, state };
}

function drawTrack(context, track, colour, axis, top, height) {
  for (let x = axis.left; x < axis.right; x += 1) {
    const first = axis.frameAt(x) - track.start;
    const { confidence, state } = worstOf(track, first, Math.max(first + 1, axis.frameAt(x + 1) - track.start));
    if (confidence === Infinity) continue;
    const bar = state === LOST || state === INTERPOLATED ? height : Math.max(1, confidence * height);
    context.fillStyle = { [LOST]: theme.lost, [INTERPOLATED]: theme.interpolated }[state] ?? colour;
    context.fillRect(x, top + height - bar, 1, bar);
  }
}

function drawKeys(context, keys, axis, middle) {
  const radius = keys.size * 12 > axis.right - axis.left && axis.xOf(1) - axis.xOf(0) < 4 ? 3 : 6;
  const drawn = new Set();
  context.strokeStyle = theme.stage;
  context.lineWidth = radius / 4;
  for (const [frame, box] of keys) {
    const x = Math.round(axis.xOf(frame + 0.5));
    if (x < axis.left || x > axis.right || drawn.has(x)) continue;
    drawn.add(x);
    context.beginPath();
    for (const [dx, dy] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) context.lineTo(x + dx * radius, middle + dy * radius);
    context.closePath();
    context.fillStyle = box ? theme.text : theme.muted;
    context.fill();
    context.stroke();
  }
}

/** `axis` is {left, right, xOf(frame), frameAt(x)}. */
export function drawLane(context, object, axis, top, height) {
  const fillSpan = (first, last, colour, y, thickness) => {
    const [from, to] = [Math.max(axis.left, axis.xOf(first)), Math.min(axis.right, axis.xOf(last + 1))];
    context.fillStyle = colour;
    if (to > from) context.fillRect(from, y, Math.max(2, to - from), thickness);
  };
  const track = trackOf(object);
  const barHeight = height - REVIEW_HEIGHT - 1;
  context.fillStyle = theme.raised;
  context.fillRect(axis.left, top, axis.right - axis.left, barHeight);
  if (track) {
    drawTrack(context, track, `${object.colour}a0`, axis, top, barHeight);
    for (const { start, end } of track.review) fillSpan(start, end, theme.review, top + barHeight + 1, REVIEW_HEIGHT);
  }
  for (const [first, last] of absentSpans(object)) fillSpan(first, last, theme.absent, top, barHeight);
  drawKeys(context, object.keys, axis, top + barHeight / 2);
}
