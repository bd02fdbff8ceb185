// Calls to the public API. Addresses are relative, so the page also works under a proxy's path prefix.

import { askForKey } from "./key-dialog.js";

export class ApiError extends Error {
  name = "ApiError";

  /** `status` is 0 when no reply came. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the same call may work a little later. */
  get passing() {
    return [0, 502, 503, 504].includes(this.status);
  }

  get gone() {
    return this.status === 404 || this.status === 410;
  }
}

const unreachable = () => new ApiError("The server does not answer. Check that Keytrack is running.", 0);

/** A proxy's refusal has no problem document, so it gets words of ours. */
function refusal(status, problem) {
  const fallback = status === 413 ? "The file is larger than the server accepts." : `The server answered with error ${status}.`;
  return new ApiError(problem?.detail ?? fallback, status);
}

export const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;
export const videoPath = (id) => `v1/videos/${encodeURIComponent(id)}`;

/** Like `fetch`, but it asks for the key when one is needed, and throws an ApiError on any refusal. */
export async function call(path, options = {}) {
  for (;;) {
    const reply = await fetch(path, options).catch((error) => {
      throw error.name === "AbortError" ? error : unreachable();
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) throw refusal(reply.status, await reply.json().catch(() => null));
    await askForKey();
  }
}

export async function get(path, signal) {
  return (await call(path, { signal })).json();
}

export async function post(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", headers, body: JSON.stringify(body), signal })).json();
}

/** Send a video and return its facts. It uses XMLHttpRequest because `fetch` reports no upload progress. */
export async function uploadVideo(file, onProgress, signal) {
  await call("v1/videos?limit=1", { signal }); // Settle the key before the bytes go out.
  const form = new FormData();
  form.append("video", file);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "v1/videos");
    request.responseType = "json";
    request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onload = () => (request.status < 300 ? resolve(request.response) : reject(refusal(request.status, request.response)));
    request.onerror = () => reject(new ApiError("The upload broke off. The server may be down, or the file larger than it accepts.", 0));
    request.onabort = () => reject(signal.reason);
    signal.onabort = () => request.abort();
    request.send(form);
  });
}
