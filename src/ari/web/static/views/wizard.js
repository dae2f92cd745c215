// A new run: the goal and its files, the model, where it runs and its budget, with the goal read back beside them.

import { fill, h } from "../dom.js";
import { bytes, sentence } from "../format.js";
import { action, card, empty, folded, muted, note } from "../parts.js";
import { get, path, post, put, remove, to } from "../server.js";
import { latest, settingsForm } from "./form.js";
import { understanding } from "./setup.js";

const HINT = `Make the solver in solve.py find shorter tours.

Metric: tour_length (minimize)
Evaluate: python evaluate.py

## Provided Files
- solve.py
- evaluate.py (protected)`;

const newDraft = () => ({ id: crypto.randomUUID().replaceAll("-", "").slice(0, 12), text: "" });

/** The goal and its uploads. The draft survives a reload or a look at another view. */
function goalEditor(examples) {
  let draft = JSON.parse(sessionStorage.draft ?? "null") ?? newDraft();
  const [preview, uploads, problems] = [h(".stack"), h("ul.rows"), h("div")];
  const text = h(
    "textarea.mono",
    { rows: 14, placeholder: HINT, "aria-label": "Goal", spellcheck: "false", oninput: () => changed() },
    draft.text,
  );
  const read = latest(() => post(path`/drafts/${draft.id}/preview`, { text: text.value }), show);

  function changed(delay) {
    sessionStorage.draft = JSON.stringify({ id: draft.id, text: text.value });
    read(delay);
  }

  function show({ goal, problem, uploads: files = [] }) {
    const unlisted = goal
      ? files.filter((file) => !goal.files.some((given) => `${file.path}/`.startsWith(`${given.path}/`)))
      : [];
    const listThem = () => {
      text.value = `${text.value.trimEnd()}\n\n## Provided Files\n${unlisted.map((file) => `- ${file.path}\n`).join("")}`;
      changed(0);
    };
    const reminder = note(
      "warn",
      `The goal does not list ${unlisted.map((file) => file.path).join(", ")}, so the run would go without. `,
      h("button.link", { type: "button", onclick: listThem }, "Add to the goal"),
    );
    if (!text.value.trim())
      fill(
        preview,
        empty("Nothing to read yet", "Three lines of prose are enough. What you leave open, the model decides."),
      );
    else
      fill(
        preview,
        goal ? [understanding(goal, null, goal.files), unlisted.length > 0 && reminder] : note("bad", problem),
      );
    fill(
      uploads,
      files.map((file) => {
        const discard = action("button.link", "Remove", problems, () =>
          remove(path`/drafts/${draft.id}/files/${file.path}`).then(() => changed(0)),
        );
        return h("li.scored", h("span.grows.mono", file.path), muted(bytes(file.size)), discard);
      }),
    );
    uploads.hidden = !files.length;
  }

  async function upload(files) {
    try {
      for (const file of files) {
        const name = file.webkitRelativePath || file.name;
        if (name.toLowerCase() === "goal.md") text.value = await file.text();
        else if (!file.webkitRelativePath.includes("/.")) {
          fill(problems, note("busy", `Uploading ${name}…`));
          await put(path`/drafts/${draft.id}/files/${name}`, file);
        }
      }
      fill(problems);
    } catch (error) {
      fill(problems, note("bad", { role: "alert" }, error.message));
    }
    changed(0);
  }

  function picker(name, attributes) {
    const onchange = () => upload([...input.files]).then(() => (input.value = ""));
    const input = h("input", { type: "file", hidden: true, "aria-label": name, onchange, ...attributes });
    return [input, h("button", { type: "button", onclick: () => input.click() }, name)];
  }

  let taken = "";
  const example = (name) =>
    action("button", sentence(name), problems, async () => {
      if (text.value.trim() && text.value !== taken && !confirm("Replace your goal and its files with the example?"))
        return;
      draft = newDraft();
      text.value = taken = (await post(path`/drafts/${draft.id}/examples/${name}`)).text;
      changed(0);
    });
  const ondrop = (event) => {
    event.preventDefault();
    upload([...event.dataTransfer.files]);
  };
  const drop = h(
    ".drop",
    { ondrop, ondragover: (event) => event.preventDefault() },
    picker("Upload files", { multiple: true }),
    picker("Upload a folder", { webkitdirectory: true }),
    h("span.sub", "or drop files here. Large data can stay where it is: list it by its full path on the server."),
  );
  changed(0);
  return {
    preview,
    content: [
      examples.length > 0 && h(".buttons", muted("Start from an example:"), examples.map(example)),
      text,
      drop,
      problems,
      uploads,
    ],
    launch: (choice) => post(path`/drafts/${draft.id}/launch`, { ...choice, text: text.value }),
  };
}

export async function wizardView() {
  const [{ groups, saved, providers }, examples] = await Promise.all([get("/settings"), get("/examples")]);
  const goal = goalEditor(examples);
  const form = settingsForm(groups, saved);
  const { Model, Execution, Budget, Results, Search } = form.fields;
  const problems = h("div");
  const start = action("button.primary", "Start run", problems, async () => {
    const { run_id } = await goal.launch(form.choice());
    delete sessionStorage.draft;
    location.hash = to("runs", run_id);
  });
  return [
    h(
      ".heading",
      h(
        "div",
        h("h1", "New run"),
        h("p.muted", "It runs in a process of its own, and goes on when this page or the dashboard is closed."),
      ),
    ),
    h(
      ".columns.wizard",
      h(
        ".stack",
        card("1 · Goal", goal.content),
        card(
          ["2 · Model", form.test],
          Model,
          h("p.sub", `Providers: ${providers.join(", ")}.`),
          form.consent,
          form.outcome,
        ),
        card("3 · Where it runs", Execution),
        card("4 · Budget and results", Budget, Results, folded("How it searches", Search)),
      ),
      h(".sticky", card("How the goal is understood", goal.preview, form.problem, problems, h(".buttons.end", start))),
    ),
  ];
}
