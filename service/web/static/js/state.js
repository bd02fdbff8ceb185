// What the editor shows. Modules change it with `update` and react with `watch`; values are replaced, never altered.

const blank = () => ({
  /** The video's facts, or null outside the editor. `gone` is set when its pictures were deleted. */
  video: null,
  /** The job in the address: the latest one, in any status. */
  job: null,
  /** The latest job that succeeded, and its points by object id. */
  result: null,
  tracks: new Map(),
  /** True from the moment a job is sent until its outcome is on screen. */
  busy: false,
  /** {id, label, attributes, colour, keys}, where `keys` maps a frame to a box, or to null for absent. */
  objects: [],
  selectedId: null,
  /** {engine, preset, start, end} */
  options: null,
  /** The frame asked for. Its picture may still be on its way. */
  frame: 0,
  /** {frame, time, bitmap}. Boxes are drawn for this frame, and no other. */
  picture: null,
  pictureError: null,
  playing: false,
  /** The selected object's box while it is dragged. */
  dragged: null,
  /** The picture's magnification beyond a fit, and the point of it (0 to 1 each way) at the stage's centre. */
  view: { zoom: 1, centre: [0.5, 0.5] },
});

export const state = blank();

const watchers = [];
let visit = new AbortController();

export function update(changes) {
  const changed = Object.keys(changes).filter((name) => state[name] !== changes[name]);
  Object.assign(state, changes);
  for (const { names, react } of watchers) {
    if (state.video && names.some((name) => changed.includes(name))) react();
  }
}

/** Call `react` when one of the named values changes while a video is open. */
export function watch(names, react) {
  watchers.push({ names, react });
}

/** Forget the open video, and abort whatever was under way for it. */
export function reset() {
  visit.abort();
  visit = new AbortController();
  Object.assign(state, blank());
}

/** Aborts when the user leaves the video that is open now. */
export const visitSignal = () => visit.signal;

export const selected = () => state.objects.find((object) => object.id === state.selectedId);
