// The user's objects and their key frames: editing with undo, and translation to and from the API.

import { selected, state, update, watch } from "./state.js";

const COLOURS = ["#4cc2ff", "#7ee787", "#ff8bd1", "#c9a2ff", "#4fe3d0", "#ffa26b", "#d7e85f", "#8ea8ff"];
const UNDO_STEPS = 200;

let past = [];
let future = [];

watch(["video"], () => {
  past = [];
  future = [];
});

export const nameOf = (object) => object.label || `Object ${object.id}`;

export const hasBox = (object) => [...object.keys.values()].some(Boolean);

/** Editable objects from a request's. The list is never empty, so there is always one to draw on. */
export function fromRequest(objects) {
  return (objects.length ? objects : [{ id: "1", keyframes: [] }]).map((object, position) => ({
    id: object.id,
    label: object.label ?? "",
    attributes: object.attributes,
    colour: COLOURS[position % COLOURS.length],
    keys: new Map(object.keyframes.map(({ frame, box }) => [frame, box ?? null])),
  }));
}

export function toRequest(objects) {
  return objects.map(({ id, label, attributes, keys }) => ({
    id,
    label: label || undefined,
    attributes,
    keyframes: [...keys].sort(([a], [b]) => a - b).map(([frame, box]) => ({ frame, box })),
  }));
}

function show({ objects, selectedId }) {
  update({ objects, selectedId: objects.some(({ id }) => id === selectedId) ? selectedId : objects.at(-1).id });
}

const snapshot = () => ({ objects: state.objects, selectedId: state.selectedId });

function edit(objects, selectedId = state.selectedId) {
  past = [...past.slice(1 - UNDO_STEPS), snapshot()];
  future = [];
  show({ objects, selectedId });
}

function travel(from, to) {
  if (!from.length) return;
  to.push(snapshot());
  show(from.pop());
}

export const undo = () => travel(past, future);
export const redo = () => travel(future, past);
export const canUndo = () => past.length > 0;
export const canRedo = () => future.length > 0;

function change(id, changes) {
  edit(state.objects.map((object) => (object.id === id ? { ...object, ...changes } : object)));
}

export const rename = (id, label) => change(id, { label });

/** Give the selected object a box on a frame, or null to mark it absent from there. */
export function setKey(frame, box) {
  const rounded = box?.map((value) => Math.round(value * 100) / 100) ?? null;
  change(state.selectedId, { keys: new Map(selected().keys).set(frame, rounded) });
}

export function removeKey(frame) {
  const keys = new Map(selected().keys);
  if (keys.delete(frame)) change(state.selectedId, { keys });
}

export function addObject() {
  // A removed object's id stays taken while its track is in the result.
  const taken = new Set([...state.objects.map(({ id }) => id), ...state.tracks.keys()]);
  let number = taken.size + 1;
  while (taken.has(String(number))) number += 1;
  const id = String(number);
  const uses = (colour) => state.objects.filter((object) => object.colour === colour).length;
  const [colour] = COLOURS.toSorted((a, b) => uses(a) - uses(b));
  edit([...state.objects, { id, label: "", colour, keys: new Map() }], id);
}

export function removeObject(id) {
  const rest = state.objects.filter((object) => object.id !== id);
  edit(rest.length ? rest : fromRequest([]));
}

export function selectNeighbour(step) {
  const position = state.objects.indexOf(selected()) + step;
  update({ selectedId: state.objects.at(position % state.objects.length).id });
}
