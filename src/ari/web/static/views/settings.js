// What new runs start from, and which keys the server has.

import { h } from "../dom.js";
import { action, badge, card, muted, toast } from "../parts.js";
import { get, post } from "../server.js";
import { settingsForm } from "./form.js";

export async function settingsView() {
  const { groups, saved, keys } = await get("/settings");
  const form = settingsForm(groups, saved);
  const { Model, ...others } = form.fields;
  const problems = h("div");
  const save = action("button.primary", "Save settings", problems, async () => {
    await post("/settings", { settings: saved });
    toast("Saved. New runs in this dashboard start from these.");
  });
  const key = ([name, present]) =>
    h("li.scored", h("span.grows.mono", name), present ? badge("set", "good") : muted("not set"));
  return [
    h(
      ".heading",
      h(
        "div",
        h("h1", "Settings"),
        h(
          "p.muted",
          "What the form for a new run starts from. An empty field follows your environment, else the default.",
        ),
      ),
      save,
    ),
    h(
      ".stack",
      problems,
      form.problem,
      h(
        ".columns.main-first.top",
        h(
          ".stack",
          card(["Model", form.test], Model, form.consent, form.outcome),
          Object.entries(others).map(([group, fields]) => card(group, fields)),
        ),
        card(
          "Keys",
          h(
            "p.sub",
            "Keys come from the environment of ",
            h("code", "ari viz"),
            " or from a ",
            h("code", ".env"),
            " file in its folder or your home. They are never saved with settings or sent to this page.",
          ),
          h("ul.rows", Object.entries(keys).map(key)),
        ),
      ),
    ),
  ];
}
