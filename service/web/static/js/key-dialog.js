// Asks for the API key and trades it for a cookie. The page itself never keeps the key.

import { $ } from "./dom.js";

let asking = null;

/** Resolves once the server has accepted a key. Callers that ask at the same time share one dialog. */
export function askForKey() {
  if (!asking) {
    asking = Promise.withResolvers();
    $("key-dialog").showModal();
  }
  return asking.promise;
}

/** Returns why the key was not accepted, or nothing. */
async function signIn(key) {
  const wrong = "That is not this server's key.";
  if (!/^[ -~]+$/.test(key)) return wrong; // A header could not carry it.
  const reply = await fetch("v1/session", { method: "POST", headers: { Authorization: `Bearer ${key}` } }).catch(() => null);
  if (reply?.ok) return "";
  return reply?.status === 401 ? wrong : "The server does not answer. Try again.";
}

$("key-form").onsubmit = async (event) => {
  event.preventDefault();
  const refusal = await signIn($("key").value.trim());
  $("key-error").textContent = refusal;
  if (refusal) return $("key").select();
  asking?.resolve();
  asking = null;
  $("key-form").reset();
  $("key-dialog").close();
};

// Nothing works without the key, so Escape does not dismiss the question.
$("key-dialog").onclose = () => asking && $("key-dialog").showModal();
