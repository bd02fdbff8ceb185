// Turns what the user has drawn into the cheapest call that gives its result: a refinement if one will do.

import { jobPath } from "./api.js";
import { hasBox, toRequest } from "./objects.js";
import { state } from "./state.js";

/** The engine that the API chooses when a request names none. */
function automaticEngine(objects) {
  return objects.some(({ keyframes }) => keyframes.filter(({ box }) => box).length > 1) ? "bitracking" : "omrndl";
}

/** The options form's values for a job's request, or for a video that has no job yet. */
export function optionsOf(request, video) {
  if (!request) return { engine: "", preset: "tuned", start: 0, end: video.frames - 1 };
  const { engine, preset, start, end, objects } = request;
  return { engine: engine === automaticEngine(objects) ? "" : engine, preset, start, end };
}

/** What turns one object of a request into another, or null if they are the same. */
function correction(before, after) {
  const old = new Map(before?.keyframes.map(({ frame, box }) => [frame, String(box)]));
  const keyframes = after.keyframes.filter(({ frame, box }) => old.get(frame) !== String(box));
  for (const { frame } of after.keyframes) old.delete(frame);
  const relabelled = (before?.label ?? undefined) !== after.label;
  if (!keyframes.length && !old.size && !relabelled) return null;
  return { id: after.id, new: !before, label: after.label, keyframes, remove: [...old.keys()] };
}

/** {path, body, refines} of the job that would bring the result up to date. Null if it is, or if there is no box to track. */
export function nextCall() {
  const objects = toRequest(state.objects.filter(hasBox));
  if (!objects.length) return null;
  const { engine, preset, start, end } = state.options;
  const { seed, params } = state.job?.request ?? {};
  const fresh = {
    path: "v1/jobs",
    body: { video_id: state.video.id, engine: engine || undefined, preset, start, end, seed, params, objects },
  };
  const done = state.result?.request;
  if (!done || done.preset !== preset || done.start !== start || done.end !== end) return fresh;

  // A refinement can neither drop an object nor take its label away.
  const now = new Map(objects.map((object) => [object.id, object]));
  if (done.objects.some(({ id, label }) => !now.has(id) || (label && !now.get(id).label))) return fresh;

  const before = new Map(done.objects.map((object) => [object.id, object]));
  const corrections = objects.map((object) => correction(before.get(object.id), object)).filter(Boolean);
  const wantedEngine = engine || automaticEngine(objects);
  if (!corrections.length) return wantedEngine === done.engine ? null : fresh;
  return { path: `${jobPath(state.result.id)}/refine`, body: { engine: wantedEngine, objects: corrections }, refines: true };
}
