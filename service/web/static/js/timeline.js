// The timeline: a ruler over one lane for each object. Only lanes in sight are painted, and the playhead is
// an element of its own, so playback repaints nothing here.

import { $, blankContext, oncePerRefresh, pointIn, theme } from "./dom.js";
import { drawLane } from "./lane.js";
import { nameOf } from "./objects.js";
import { seek } from "./player.js";
import { selected, state, update, watch } from "./state.js";
import { clamp } from "./util.js";

const canvas = $("lanes");
const scroller = $("lanes-scroll");
const NAMES_WIDTH = 116;
const RULER_HEIGHT = 26;
const LANE_HEIGHT = 36;
const FEWEST_FRAMES = 20;
/** A click this many pixels from a key frame goes to it. */
const SNAP = 5;

/** The stretch of the video in sight, in frames. */
let first = 0;
let length = 1;

function makeAxis() {
  const [left, right] = [NAMES_WIDTH, canvas.clientWidth - 16];
  const scale = (right - left) / length;
  return { left, right, xOf: (frame) => left + (frame - first) * scale, frameAt: (x) => Math.floor(first + (x - left) / scale) };
}

function drawRuler(context, axis) {
  context.fillStyle = theme.page;
  context.fillRect(0, 0, canvas.clientWidth, RULER_HEIGHT);
  const least = Math.max(1, (length * 70) / (axis.right - axis.left));
  const gap = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((each) => each >= least);
  context.fillStyle = theme.muted;
  for (let frame = Math.ceil(first / gap) * gap; frame + 0.5 < first + length; frame += gap) {
    const x = Math.round(axis.xOf(frame + 0.5));
    context.fillRect(x, RULER_HEIGHT - 8, 1, 6);
    if (x + context.measureText(frame).width < axis.right + 10) context.fillText(frame, x + 4, 13);
  }
}

function drawName(context, object, top) {
  context.save();
  context.beginPath();
  context.rect(0, top, NAMES_WIDTH - 12, LANE_HEIGHT);
  context.clip();
  context.fillStyle = object.colour;
  if (object.id === state.selectedId) context.fillRect(0, top + 2, 3, LANE_HEIGHT - 8);
  else context.fillStyle = theme.muted;
  context.fillText(nameOf(object), 14, top + LANE_HEIGHT / 2 - 1);
  context.restore();
}

const laneAt = (y) => Math.floor((y + scroller.scrollTop - RULER_HEIGHT) / LANE_HEIGHT);

function placePlayhead() {
  const inSight = state.frame + 1 > first && state.frame < first + length;
  $("playhead").hidden = !inSight;
  $("playhead").style.transform = `translateX(${makeAxis().xOf(state.frame + 0.5)}px)`;
}

const redraw = oncePerRefresh(() => {
  if (!state.video) return;
  const context = blankContext(canvas);
  const axis = makeAxis();
  const lastLane = Math.min(laneAt(canvas.clientHeight), state.objects.length - 1);
  for (let lane = laneAt(RULER_HEIGHT); lane <= lastLane; lane += 1) {
    const top = RULER_HEIGHT + lane * LANE_HEIGHT - scroller.scrollTop;
    drawName(context, state.objects[lane], top);
    drawLane(context, state.objects[lane], axis, top + 2, LANE_HEIGHT - 4);
  }
  drawRuler(context, axis);
  placePlayhead();
});

function showStretch(from, frames) {
  length = frames;
  first = clamp(from, 0, state.video.frames - length);
  redraw();
}

watch(["video"], () => showStretch(0, state.video.frames));

watch(["objects", "selectedId", "tracks"], () => {
  $("lanes-height").style.height = `${RULER_HEIGHT + state.objects.length * LANE_HEIGHT}px`;
  $("timeline").style.setProperty("--selected", selected().colour);
  redraw();
});

watch(["selectedId"], () => {
  const top = state.objects.indexOf(selected()) * LANE_HEIGHT;
  scroller.scrollTop = clamp(scroller.scrollTop, top + LANE_HEIGHT + RULER_HEIGHT - scroller.clientHeight, top);
});

watch(["frame"], () => {
  if (state.frame < Math.floor(first) || state.frame >= first + length) showStretch(state.frame - length / 2, length);
  placePlayhead();
});

scroller.onscroll = redraw;
new ResizeObserver(redraw).observe(canvas);

canvas.onpointerdown = (event) => {
  const [x, y] = pointIn(canvas, event);
  const axis = makeAxis();
  const object = y > RULER_HEIGHT ? state.objects[laneAt(y)] : undefined;
  if (object) update({ selectedId: object.id });
  if (x < axis.left - SNAP) return;
  const distance = (frame) => Math.abs(axis.xOf(frame + 0.5) - x);
  const [key] = [...(object?.keys.keys() ?? [])].filter((frame) => distance(frame) <= SNAP).sort((a, b) => distance(a) - distance(b));
  seek(key ?? axis.frameAt(x));
  canvas.setPointerCapture(event.pointerId);
};

canvas.onpointermove = (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return;
  const axis = makeAxis();
  seek(axis.frameAt(clamp(pointIn(canvas, event)[0], axis.left, axis.right - 0.001)));
};

canvas.addEventListener(
  "wheel",
  (event) => {
    const axis = makeAxis();
    const width = axis.right - axis.left;
    const sideways = event.shiftKey ? event.deltaX || event.deltaY : Math.abs(event.deltaX) > Math.abs(event.deltaY) && event.deltaX;
    if (event.ctrlKey || event.metaKey) {
      const share = clamp((pointIn(canvas, event)[0] - axis.left) / width, 0, 1);
      const frames = clamp(length * Math.exp(clamp(event.deltaY, -100, 100) / 250), FEWEST_FRAMES, state.video.frames);
      showStretch(first + share * (length - frames), frames);
    } else if (sideways) {
      showStretch(first + (sideways * length) / width, length);
    } else {
      return;
    }
    event.preventDefault();
  },
  { passive: false },
);
