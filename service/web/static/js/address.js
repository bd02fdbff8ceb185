// The address bar: #video=ID or #job=ID, with the frame and the selected object.

import { state, watch } from "./state.js";

/** Browsers refuse a page that rewrites its address on every frame. */
const FRAME_DELAY_MS = 250;

export const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

export const addressOf = (parts) => `#${new URLSearchParams(parts)}`;

let timer = 0;

function writeAddress() {
  clearTimeout(timer);
  const { job, video, frame, objects, selectedId } = state;
  if (!video) return;
  const address = addressOf({
    ...(job ? { job: job.id } : { video: video.id }),
    ...(frame > 0 && { frame }),
    ...(selectedId !== objects[0].id && { object: selectedId }),
  });
  if (address !== location.hash) history.replaceState(null, "", address);
}

watch(["job"], writeAddress);
watch(["frame", "selectedId"], () => {
  clearTimeout(timer);
  timer = setTimeout(writeAddress, FRAME_DELAY_MS);
});
