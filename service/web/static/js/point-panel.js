// The selected object on the current frame: its state, its box as numbers, and what can be done to it.

import { $ } from "./dom.js";
import { removeKey, setKey } from "./objects.js";
import { selected, state, watch } from "./state.js";
import { pointAt } from "./tracks.js";

const fields = [...$("box-fields").elements];
const STATE_WORDS = { keyframe: "Key frame", tracked: "Tracked", interpolated: "Interpolated", lost: "Lost", absent: "Absent" };

const currentPoint = () => pointAt(selected(), state.frame);

function describe(point) {
  if (!point) return "No box";
  const words = STATE_WORDS[point.state];
  return point.box && point.state !== "keyframe" ? `${words}, confidence ${Math.round(point.confidence * 100)}%` : words;
}

watch(["objects", "selectedId", "frame", "dragged"], show);
watch(["tracks"], () => fields.includes(document.activeElement) || show());

function show() {
  const point = currentPoint();
  const box = state.dragged ?? point?.box;
  const { keys } = selected();
  fields.forEach((field, i) => (field.value = box ? Number(box[i].toFixed(2)) : ""));
  $("point-state").textContent = describe(point);
  $("keep").disabled = !point?.box || keys.has(state.frame);
  $("absent").disabled = point?.state === "absent";
  $("remove-key").disabled = !keys.has(state.frame);
}

$("box-fields").onchange = () => {
  const box = fields.map((field) => field.valueAsNumber);
  if (box.every(Number.isFinite) && box[2] > 0 && box[3] > 0) setKey(state.frame, box);
};
$("keep").onclick = () => setKey(state.frame, currentPoint().box);
$("absent").onclick = () => setKey(state.frame, null);
$("remove-key").onclick = () => removeKey(state.frame);
