// The form for settings that the wizard, the settings page and the resume dialog share.

import { fill, h, onChange } from "../dom.js";
import { duration, sentence } from "../format.js";
import { action, note } from "../parts.js";
import { post } from "../server.js";

const LABELS = {
  base_url: "Server address",
  max_nodes: "Nodes",
  parallel: "Workers",
  max_cost: "Cost limit",
  max_time: "Time limit",
  until: "Run until",
  max_react: "Turns for a node",
  light: "Small-model profile",
};
const DURATIONS = ["max_time", "command_timeout"];

const spelled = (value) => ({ true: "yes", false: "no" })[value] ?? String(value);

/** Ask once typing has paused, and drop an answer that a later question has overtaken. */
export function latest(ask, use) {
  let timer;
  let turn = 0;
  return (delay = 250) => {
    const mine = ++turn;
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const answer = await ask().catch((error) => ({ problem: error.message }));
      if (mine === turn) use(answer);
    }, delay);
  };
}

/** `values` is edited in place, and holds only what was chosen; an empty field shows what applies instead. */
export function settingsForm(groups, values, checkAt = "/settings/check") {
  const controls = new Map();
  const [problem, consent] = [h("div"), h(".stack")];
  const drawConsent = onChange(consent, (routes) =>
    routes.map((way) =>
      h(
        "label.note.warn.tick-box",
        h("input", { type: "checkbox", value: way }),
        h("span", "Send my key ", h("strong", way), ". Whoever runs that server can read and use the key."),
      ),
    ),
  );
  const check = latest(
    () => post(checkAt, { settings: values }),
    (answer) => {
      fill(problem, answer.problem && note("bad", answer.problem));
      if (answer.problem) return;
      drawConsent(answer.key_routes);
      for (const [name, control] of controls) if (!(name in values)) showDefault(control, name, answer.effective[name]);
    },
  );

  function field({ name, description, options }) {
    const oninput = () => {
      if (control.value.trim()) values[name] = control.value.trim();
      else delete values[name];
      check();
    };
    const attributes = { id: `setting-${name}`, "aria-describedby": `about-${name}`, oninput };
    const control = options
      ? h(
          "select",
          attributes,
          h("option", { value: "" }, "default"),
          options.map((option) => h("option", { value: String(option) }, spelled(option))),
        )
      : h("input", { ...attributes, spellcheck: "false", autocomplete: "off" });
    control.value = values[name] ?? "";
    controls.set(name, control);
    const about = description.split("`").map((part, index) => (index % 2 ? h("code", part) : part));
    return h(
      ".field",
      h("label", { for: attributes.id }, LABELS[name] ?? sentence(name)),
      control,
      h(".sub", { id: `about-${name}` }, about),
    );
  }

  const choice = () => ({
    settings: values,
    approved: [...consent.querySelectorAll(":checked")].map((box) => box.value),
  });
  const outcome = h("div", { role: "status" });
  const test = action("button", "Test connection", outcome, async () => {
    const { answer, problem } = await post("/settings/test", choice());
    fill(outcome, note(answer ? "good" : "bad", answer ?? problem));
  });
  const fields = Object.fromEntries(
    Object.entries(groups).map(([group, members]) => [group, h(".fields", members.map(field))]),
  );
  check(0);
  return { fields, problem, consent, test, outcome, choice };
}

function showDefault(control, name, value) {
  if (control.options) control.options[0].textContent = `default: ${spelled(value)}`;
  else control.placeholder = value == null ? "none" : DURATIONS.includes(name) ? duration(value) : value;
}
