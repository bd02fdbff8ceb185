// The shortcuts, and the dialog that lists them.

import { $, element } from "./dom.js";
import { cancelGesture } from "./gestures.js";
import { addObject, redo, selectNeighbour, undo } from "./objects.js";
import { seek, step, stepToKey, togglePlay } from "./player.js";
import { state } from "./state.js";
import { zoomIn, zoomOut, zoomToFit } from "./view.js";

/** A key that stands for a button does nothing while that button is disabled. */
const press = (id) => () => $(id).click();
const stride = (event) => (event.shiftKey ? 10 : 1);

/** The keys as shown, what they do, and the action for each `event.key`, in lower case. */
const SHORTCUTS = [
  ["Space", "Play or pause", { " ": togglePlay }],
  ["← →", "One frame back or on; ten with Shift", { arrowleft: (e) => step(-stride(e)), arrowright: (e) => step(stride(e)) }],
  ["Home End", "First or last frame", { home: () => seek(0), end: () => seek(Infinity) }],
  [", .", "Previous or next key frame", { ",": () => stepToKey(-1), ".": () => stepToKey(1) }],
  ["↑ ↓", "Previous or next object", { arrowup: () => selectNeighbour(-1), arrowdown: () => selectNeighbour(1) }],
  ["N", "Add an object", { n: addObject }],
  ["K", "Keep the tracked box as a key frame", { k: press("keep") }],
  ["A", "Mark the object absent from here", { a: press("absent") }],
  ["Delete", "Remove this key frame", { delete: press("remove-key"), backspace: press("remove-key") }],
  ["Enter", "Track", { enter: press("track") }],
  ["R", "Go to the frame that most needs a box", { r: press("worst") }],
  ["+ - 0", "Zoom in, out, or to fit", { "+": zoomIn, "=": zoomIn, "-": zoomOut, 0: zoomToFit }],
  ["Ctrl+Z", "Undo; redo with Shift", { "ctrl+z": (e) => (e.shiftKey ? redo() : undo()), "ctrl+y": redo }],
  ["Esc", "Abandon a drag", { escape: cancelGesture }],
  ["?", "Show this list", { "?": press("help-open") }],
];

const actions = new Map(SHORTCUTS.flatMap(([, , keys]) => Object.entries(keys)));

$("shortcuts").append(...SHORTCUTS.flatMap(([keys, words]) => [element("dt", {}, keys), element("dd", {}, words)]));
$("help-open").onclick = () => $("help").showModal();

addEventListener("keydown", (event) => {
  if (!state.video || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const key = `${event.ctrlKey || event.metaKey ? "ctrl+" : ""}${event.key.toLowerCase()}`;
  if (event.target.matches("input, select")) {
    if (key === "escape" || (key === "enter" && event.target.matches("input"))) event.target.blur();
    return;
  }
  if (event.target.matches("a, button, summary") && (key === " " || key === "enter")) return;
  if (!actions.has(key)) return;
  event.preventDefault();
  actions.get(key)(event);
});

// A control that was clicked gives the keyboard back, so that Space plays and does not press it again.
$("editor").addEventListener("click", (event) => {
  if (event.detail > 0) event.target.closest("button, summary, [type=checkbox]")?.blur();
});
// What was typed counts for the frame and object that it was typed on, before a press moves to others.
for (const id of ["picture", "lanes"]) $(id).addEventListener("pointerdown", () => document.activeElement.blur(), true);
$("speed").onchange = () => $("speed").blur();
