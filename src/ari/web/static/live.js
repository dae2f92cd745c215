// A run in the page, kept up to date by asking for what is new in its journal.

import { get, path, poll, to } from "./server.js";

const PAUSE = { running: 150, otherwise: 1000 };

export class LiveRun {
  nodes = new Map();
  activity = [];
  seen = 0;
  #listeners = new Set();
  #queue = Promise.resolve();

  constructor(id) {
    this.run_id = id;
  }

  /** Call `listener` now and after every change, until `signal` aborts. */
  watch(signal, listener) {
    if (signal.aborted) return;
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
    listener();
  }

  follow(signal) {
    poll(
      signal,
      () => PAUSE[this.status] ?? PAUSE.otherwise,
      () => this.update(),
    );
  }

  /** One request at a time, so that no event is applied twice. */
  update() {
    const next = () => this.#fetch();
    return (this.#queue = this.#queue.then(next, next));
  }

  async #fetch() {
    const { changed, activity, whole, ...rest } = await get(path`/runs/${this.run_id}?since=${this.seen}`);
    // While it runs, clocks and bars move on even when nothing happens.
    const stale = rest.status === "running" && Date.parse(rest.now) - Date.parse(this.now) > 1000;
    if (!changed && rest.status === this.status && !stale) return;
    Object.assign(this, rest);
    if (whole) [this.nodes, this.activity] = [new Map(), []];
    this.activity.push(...(activity ?? []));
    for (const node of changed ?? []) this.nodes.set(node.id, node);
    this.#markUnfinished();
    this.#rank();
    for (const listener of this.#listeners) listener();
  }

  /** A node's score is its place among the valid ones, from 0 for the worst to 1 for the best. */
  #rank() {
    const valid = [...this.nodes.values()].filter((node) => node.merit != null);
    const merits = [...new Set(valid.map((node) => node.merit))].sort((a, b) => a - b);
    const places = new Map(
      merits.map((merit, place) => [merit, merits.length > 1 ? place / (merits.length - 1) : 0.5]),
    );
    for (const node of valid) node.score = places.get(node.merit);
  }

  /** From a node up to the root. */
  lineOf(id) {
    const line = [];
    for (let node = this.nodes.get(id); node; node = this.nodes.get(node.parent)) line.push(node);
    return line;
  }

  /** A node that was left half done is not running, though the journal has no end for it. */
  #markUnfinished() {
    for (const node of this.nodes.values())
      if (node.started_at && !node.finished_at) node.status = this.status === "running" ? "running" : "unfinished";
  }

  link(...parts) {
    return to("runs", this.run_id, ...parts);
  }

  get runningSeconds() {
    return (
      this.seconds +
      (this.status === "running" ? Math.max(Date.parse(this.now) - Date.parse(this.last_event_at), 0) / 1000 : 0)
    );
  }

  /** Changes whenever a stage may have written something. */
  get outputsVersion() {
    return JSON.stringify([this.has_ideas, this.stages.map((stage) => stage.at)]);
  }
}
