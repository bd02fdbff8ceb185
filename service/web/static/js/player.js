// Moves through the video: seeking, stepping, and playback at the pictures' own times.

import { $ } from "./dom.js";
import { cachedPicture, wantPictures } from "./pictures.js";
import { selected, state, update, watch } from "./state.js";
import { clamp } from "./util.js";

const AHEAD_PLAYING = 16;
const AHEAD_PAUSED = 3;
const RETRY_MS = 2000;

let retryTimer = 0;

const lastFrame = () => state.video.frames - 1;

function onSettled(frame, error) {
  if (error) {
    if (frame === state.frame) update({ picture: null, pictureError: error.message, playing: false });
    else if (state.playing && frame === state.frame + 1) seek(frame);
    clearTimeout(retryTimer);
    if (error.passing) retryTimer = setTimeout(showFrame, RETRY_MS);
    return;
  }
  // While the user scrubs, a picture that is nearer the goal than the one on screen is worth showing.
  const distance = (number) => Math.abs(number - state.frame);
  if (!state.picture || distance(frame) <= distance(state.picture.frame)) {
    if (!state.pictureError || frame === state.frame) update({ picture: cachedPicture(frame), pictureError: null });
  }
}

function showFrame() {
  if (!state.video || state.video.gone) return;
  const picture = cachedPicture(state.frame);
  if (picture) update({ picture, pictureError: null });
  const ahead = Math.min(state.playing ? AHEAD_PLAYING : AHEAD_PAUSED, lastFrame() - state.frame);
  wantPictures(Array.from({ length: ahead + 1 }, (_, step) => state.frame + step), onSettled);
}

watch(["video", "frame", "playing", "view"], showFrame);
new ResizeObserver(showFrame).observe($("picture"));

export function seek(frame) {
  update({ playing: false, frame: clamp(Math.round(frame), 0, lastFrame()) });
}

export const step = (frames) => seek(state.frame + frames);

/** Go to the selected object's next (1) or previous (-1) key frame. */
export function stepToKey(direction) {
  const distances = [...selected().keys.keys()].map((frame) => (frame - state.frame) * direction).filter((gap) => gap > 0);
  if (distances.length) step(direction * distances.reduce((a, b) => Math.min(a, b)));
}

let animation = 0;

export function togglePlay() {
  cancelAnimationFrame(animation);
  if (state.playing || state.video.gone) return update({ playing: false });
  update({ playing: true, frame: state.frame === lastFrame() ? 0 : state.frame });
  let before = performance.now();
  let lead = 0; // Seconds of video that have passed since the picture on screen was due.

  const tick = (now) => {
    if (!state.playing) return;
    lead += (clamp(now - before, 0, 100) / 1000) * Number($("speed").value);
    before = now;
    let shown = cachedPicture(state.frame);
    let next = shown && cachedPicture(shown.frame + 1);
    while (next && next.time - shown.time <= lead) {
      lead -= next.time - shown.time;
      shown = next;
      next = cachedPicture(shown.frame + 1);
    }
    // When pictures come late, playback waits for them and does not rush afterwards.
    if (!next) lead = Math.min(lead, 1 / state.video.fps);
    if (shown) update({ frame: shown.frame, playing: shown.frame < lastFrame() });
    animation = requestAnimationFrame(tick);
  };
  animation = requestAnimationFrame(tick);
}
