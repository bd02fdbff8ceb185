// Fetches and caches the server's pictures. The browser never decodes the video itself, because its idea of
// frame n differs from the engines' for variable rates, edit lists and rotation, and it lacks many codecs.

import { call, videoPath } from "./api.js";
import { state, visitSignal, watch } from "./state.js";
import { pictureRect } from "./view.js";

const CACHE_BYTES = 384e6;
const REQUESTS_AT_ONCE = 3;
/** Few distinct widths, so that resizing and zooming mostly hit the caches. */
const WIDTHS = [480, 640, 960, 1280, 1920, 2560];
const WIDEST_PLAYING = 1920;

let cache = new Map(); // By frame; the least recently used comes first.
let loading = new Set();
let wanted = [];
let listener = null;

watch(["video"], () => {
  for (const picture of cache.values()) picture.bitmap.close();
  cache = new Map();
  loading = new Set();
  wanted = [];
});

/** The narrowest picture that is sharp on the stage. While playing, speed counts for more. */
function neededWidth() {
  const onStage = pictureRect()[2];
  const shown = state.playing ? Math.min(onStage, WIDEST_PLAYING) : onStage * devicePixelRatio;
  return Math.min(state.video.width, WIDTHS.find((width) => width >= shown) ?? Infinity);
}

/** A frame's picture at any sharpness, if it is here. */
export function cachedPicture(frame) {
  const picture = cache.get(frame);
  if (cache.delete(frame)) cache.set(frame, picture);
  return picture;
}

function store(picture) {
  const old = cachedPicture(picture.frame);
  if (old !== state.picture) old?.bitmap.close();
  cache.set(picture.frame, picture);
  const size = ({ bitmap }) => bitmap.width * bitmap.height * 4;
  let bytes = [...cache.values()].reduce((sum, each) => sum + size(each), 0);
  for (const [frame, each] of cache) {
    if (bytes <= CACHE_BYTES) break;
    if (each === state.picture || wanted.includes(frame)) continue;
    bytes -= size(each);
    each.bitmap.close();
    cache.delete(frame);
  }
}

async function load(frame, width) {
  const signal = visitSignal();
  const query = width < state.video.width ? `?width=${width}` : "";
  const reply = await call(`${videoPath(state.video.id)}/frames/${frame}${query}`, { signal });
  // The engines read the coded values, so the picture skips colour management too.
  const bitmap = await createImageBitmap(await reply.blob(), { colorSpaceConversion: "none" });
  signal.throwIfAborted();
  return { frame, width, bitmap, time: Number(reply.headers.get("Keytrack-Time")) };
}

function fetchWanted() {
  const width = neededWidth();
  const missing = wanted.filter((frame) => !(cache.get(frame)?.width >= width));
  for (const frame of missing) {
    if (loading.has(frame)) continue;
    // Only neighbours load side by side. Distant frames would each cost the server a seek, and slow one another.
    const near = [...loading].every((other) => Math.abs(other - frame) <= REQUESTS_AT_ONCE);
    const afterJump = loading.size > 0 && !cache.has(missing[0] - 1);
    if (loading.size >= REQUESTS_AT_ONCE || !near || afterJump) return;
    loading.add(frame);
    load(frame, width).then(store).then(() => settle(frame), (error) => settle(frame, error));
  }
}

function settle(frame, error) {
  if (error?.name === "AbortError") return;
  loading.delete(frame);
  if (error && wanted.includes(frame)) wanted = wanted.slice(0, wanted.indexOf(frame));
  listener(frame, error);
  fetchWanted();
}

/** Load these frames, in this order, in place of those asked for before. `onSettled(frame, error)` hears of each. */
export function wantPictures(frames, onSettled) {
  wanted = frames;
  listener = onSettled;
  fetchWanted();
}
