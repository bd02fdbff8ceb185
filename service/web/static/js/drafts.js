// Keeps boxes that no job holds yet in the browser, so that a reload loses none.

import { toRequest } from "./objects.js";
import { state } from "./state.js";

/** The format's version is part of the name. */
const nameFor = (video, job) => `keytrack.draft.1.${job?.id ?? video.id}`;

/** {objects, options}, with the objects as in a request, or null. */
export function loadDraft(video, job) {
  try {
    return JSON.parse(localStorage.getItem(nameFor(video, job)));
  } catch {
    return null; // The browser forbids storage.
  }
}

/** Returns whether the browser took it. */
export function saveDraft() {
  try {
    const draft = { objects: toRequest(state.objects), options: state.options };
    localStorage.setItem(nameFor(state.video, state.job), JSON.stringify(draft));
    return true;
  } catch {
    return false;
  }
}

export function dropDraft(video, job) {
  if (loadDraft(video, job)) localStorage.removeItem(nameFor(video, job));
}
