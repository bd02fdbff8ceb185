// The bar under the picture.

import { $ } from "./dom.js";
import { canRedo, canUndo, hasBox, nameOf, redo, undo } from "./objects.js";
import { seek, step, stepToKey, togglePlay } from "./player.js";
import { selected, state, watch } from "./state.js";
import { pointAt } from "./tracks.js";
import { clock } from "./util.js";
import { zoomIn, zoomOut, zoomToFit } from "./view.js";

$("play").onclick = togglePlay;
$("step-back").onclick = () => step(-1);
$("step-on").onclick = () => step(1);
$("key-back").onclick = () => stepToKey(-1);
$("key-on").onclick = () => stepToKey(1);
$("undo").onclick = undo;
$("redo").onclick = redo;
$("zoom-in").onclick = zoomIn;
$("zoom-out").onclick = zoomOut;
$("zoom-fit").onclick = zoomToFit;

$("frame").onfocus = () => seek(state.frame);
$("frame").onchange = () => {
  if ($("frame").value) seek($("frame").valueAsNumber);
  $("frame").value = state.frame;
};

watch(["video", "frame"], () => {
  $("frame").max = state.video.frames - 1;
  $("frame").value = state.frame;
});

watch(["video", "picture"], () => {
  $("time").textContent = state.picture ? clock(state.picture.time, 3) : "";
});

watch(["video", "playing"], () => {
  $("play").ariaLabel = state.playing ? "Pause" : "Play";
  $("play").querySelector("use").setAttribute("href", state.playing ? "#i-pause" : "#i-play");
});

watch(["objects"], () => {
  $("undo").disabled = !canUndo();
  $("redo").disabled = !canRedo();
});

/** The next thing worth doing. */
function hint() {
  const object = selected();
  if (state.playing || state.video.gone) return "";
  if (!hasBox(object)) return `Drag a box around ${nameOf(object)}`;
  if (state.busy) return "";
  if (!state.tracks.has(object.id)) return "Press Track, or add more key frames";
  return pointAt(object, state.frame)?.box ? "Drag or redraw the box to correct it" : "If you can see it, draw its box";
}

watch(["objects", "selectedId", "frame", "playing", "tracks", "busy"], () => {
  $("hint").textContent = hint();
});
