// Brings a video in: chosen, dropped anywhere on the page, or the sample.

import { addressOf } from "./address.js";
import { call, uploadVideo } from "./api.js";
import { $ } from "./dom.js";
import { clearNotice } from "./notice.js";

let uploading = null;

function showProgress(text, share) {
  $("upload-text").textContent = text;
  if (share < 1) $("upload-progress").value = share;
  else $("upload-progress").removeAttribute("value");
}

function showBusy(busy) {
  $("drop-idle").hidden = busy;
  $("drop-busy").hidden = !busy;
}

/** Upload the file that `source(signal)` gives, and open it with the first box if there is one. */
async function bringIn(source) {
  uploading?.abort();
  uploading = new AbortController();
  const { signal } = uploading;
  clearNotice();
  showProgress("Starting…", 0);
  showBusy(true);
  try {
    const { file, box } = await source(signal);
    const onProgress = (share) => showProgress(`${share < 1 ? "Uploading" : "Reading"} ${file.name}`, share);
    const video = await uploadVideo(file, onProgress, signal);
    location.hash = addressOf({ video: video.id, ...(box && { box }) });
  } finally {
    if (uploading.signal === signal) showBusy(false);
  }
}

async function fetchSample(signal) {
  const reply = await call("v1/sample", { signal });
  return { file: new File([await reply.blob()], "sample.mp4"), box: reply.headers.get("Keytrack-Box") };
}

$("choose").onclick = () => $("file").click();
$("sample").onclick = () => bringIn(fetchSample);
$("upload-cancel").onclick = () => uploading.abort();

$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = ""; // So that choosing the same file again counts as a change.
  if (file) bringIn(() => ({ file }));
};

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("drop").classList.add("over");
});

addEventListener("dragleave", () => $("drop").classList.remove("over"));

addEventListener("drop", (event) => {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  $("drop").classList.remove("over");
  location.hash = "";
  bringIn(() => ({ file }));
});
