// The files of a run, or of one of its nodes.

import { h } from "../dom.js";
import { bytes } from "../format.js";
import { card, code, empty, muted } from "../parts.js";
import { get, path, signed } from "../server.js";

export const downloadAddress = (run, name, query) => signed(path`/runs/${run.run_id}/download/${name}`, query);

export function downloadLink(run, name, label, query) {
  return h("a.button", { href: downloadAddress(run, name, query), download: name.split("/").at(-1) }, label);
}

async function preview(run, name, query) {
  const file = await get(path`/runs/${run.run_id}/files/${name}?` + new URLSearchParams(query));
  const content = file.picture
    ? h("img.picture", { src: downloadAddress(run, name, query), alt: name })
    : file.text == null
      ? empty("Not text", "Download it to open it.")
      : code(file.text);
  return card([name, h(".buttons", muted(bytes(file.size)), downloadLink(run, name, "Download", query))], content);
}

export async function filesView(run, node, chosen, linkTo) {
  const query = node ? { node } : {};
  const names = await get(path`/runs/${run.run_id}/files?` + new URLSearchParams(query));
  if (!names.length) return card(null, empty("No files yet"));
  const links = names.map((name) =>
    h("a.mono", { href: linkTo(name), "aria-current": name === chosen && "page" }, name),
  );
  const shown = chosen
    ? await preview(run, chosen, query).catch((error) => card(chosen, empty("Not shown", error.message)))
    : card(null, empty("Choose a file", "Dot files, links and the goal's hidden files are never shown."));
  return h(".columns.side-first", card(null, h("nav.files", { "aria-label": "Files" }, links)), shown);
}
