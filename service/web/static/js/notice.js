// The banner that says what went wrong. Any error that nothing else handles ends here.

import { $ } from "./dom.js";

export function showError(error) {
  if (error.name === "AbortError") return;
  $("notice-text").textContent = error.message;
  $("notice").hidden = false;
}

export function clearNotice() {
  $("notice").hidden = true;
}

$("notice-close").onclick = clearNotice;

addEventListener("unhandledrejection", (event) => {
  showError(event.reason);
  if (["AbortError", "ApiError"].includes(event.reason.name)) event.preventDefault();
});
