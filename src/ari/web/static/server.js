// Talking to the server, and the addresses of views.

const token = new URLSearchParams(location.search).get("token") ?? "";

/** A template whose values are escaped: path`/runs/${id}`. */
export const path = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** The link to a view: to("runs", id, "paper"). */
export const to = (...parts) => "#/" + parts.map(encodeURIComponent).join("/");

/** For images and downloads, which cannot send a header. */
export const signed = (address, query = {}) => `/api${address}?${new URLSearchParams({ ...query, token })}`;

/** A view whose module is fetched when it is first shown, so that opening a run loads only what that needs. */
export function later(file, name) {
  return async (...given) => (await import(`./views/${file}.js`))[name](...given);
}

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

async function send(method, address, body) {
  const banner = document.getElementById("connection");
  const reply = await fetch(`/api${address}`, { method, body, headers: { Authorization: `Bearer ${token}` } }).catch(
    () => null,
  );
  banner.hidden = reply !== null && reply.status !== 401;
  if (!banner.hidden) {
    banner.textContent = reply ? await reply.text() : "The dashboard's server does not answer. Runs go on without it.";
    throw new Refusal(banner.textContent, 0);
  }
  const answer = await reply.json().catch(() => null);
  if (!reply.ok)
    throw new Refusal(answer?.error ?? `The server failed (${reply.status}). See its terminal.`, reply.status);
  return answer;
}

export const get = (address) => send("GET", address);
export const post = (address, value = {}) => send("POST", address, JSON.stringify(value));
export const put = (address, file) => send("PUT", address, file);
export const remove = (address) => send("DELETE", address);

/** JSON files that the run's stages wrote, in the order asked for; null for one that is not there. */
export async function reports(run, ...names) {
  const found = await get(
    path`/runs/${run.run_id}/reports?` + new URLSearchParams(names.map((name) => ["name", name])),
  );
  return names.map((name) => found[name]);
}

/** Call `step` again and again while the page is in sight, `pause()` milliseconds apart, until `signal` aborts. */
export async function poll(signal, pause, step) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, pause()));
    if (signal.aborted) return;
    if (!document.hidden) await step().catch(unlessRefusal);
  }
}

function unlessRefusal(error) {
  if (!(error instanceof Refusal)) throw error;
}
