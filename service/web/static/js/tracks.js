// A job's result, packed into typed arrays, and what it and the key frames say about one object on one frame.

import { get, jobPath } from "./api.js";
import { state } from "./state.js";

export const STATES = ["keyframe", "tracked", "interpolated", "lost", "absent"];

/** Beyond this, objects are fetched one at a time, so that no reply is too large to parse. */
const POINTS_IN_ONE_REPLY = 200_000;

function pack({ points, review }) {
  const track = {
    start: points[0].frame,
    boxes: new Float64Array(points.length * 4).fill(NaN),
    confidence: new Float32Array(points.length),
    states: new Uint8Array(points.length),
    polygons: new Map(),
    review,
  };
  points.forEach((point, row) => {
    if (point.box) track.boxes.set(point.box, row * 4);
    if (point.polygon) track.polygons.set(row, point.polygon);
    track.confidence[row] = point.confidence;
    track.states[row] = STATES.indexOf(point.state);
  });
  return track;
}

/** A succeeded job's tracks by object id. */
export async function loadTracks(job, signal) {
  const { objects, start, end } = job.request;
  const whole = objects.length * (end - start + 1) <= POINTS_IN_ONE_REPLY;
  const queries = whole ? [""] : objects.map(({ id }) => `?${new URLSearchParams({ object: id })}`);
  const tracks = new Map();
  for (const query of queries) {
    const reply = await get(`${jobPath(job.id)}/trajectories${query}`, signal);
    for (const object of reply.objects) tracks.set(object.id, pack(object));
  }
  return tracks;
}

/** An object's track. One whose key frames have all been removed has none. */
export const trackOf = (object) => (object.keys.size ? state.tracks.get(object.id) : undefined);

/** The spans [first, last] in which the user's key frames say that the object is absent. */
export function absentSpans(object) {
  const frames = [...object.keys.keys()].sort((a, b) => a - b);
  const spans = frames.map((frame, position) => [frame, (frames[position + 1] ?? state.video.frames) - 1]);
  return spans.filter(([first]) => object.keys.get(first) === null);
}

function isAbsent(object, frame) {
  let latest = -1;
  for (const key of object.keys.keys()) if (key <= frame && key > latest) latest = key;
  return object.keys.get(latest) === null;
}

/** {state, box, confidence, polygon}, or null where nothing is known. The user's key frames outrank the result. */
export function pointAt(object, frame) {
  if (object.keys.get(frame)) return { state: "keyframe", box: object.keys.get(frame) };
  if (isAbsent(object, frame)) return { state: "absent", box: null };
  const track = trackOf(object);
  const row = frame - track?.start;
  const name = STATES[track?.states[row]];
  // A result's own key frames and absences come this far only after the user has withdrawn them.
  if (!name || name === "keyframe" || name === "absent") return null;
  const box = name === "lost" ? null : [...track.boxes.subarray(row * 4, row * 4 + 4)];
  return { state: name, box, confidence: track.confidence[row], polygon: track.polygons.get(row) };
}
