// Every element is made here. Strings become text nodes and nothing is ever parsed as markup,
// so whatever a model, a paper or an experiment wrote stays text.

/** `h("a.button.primary", { href }, "text", child)`. The attributes are optional; `on…` ones are listeners. */
export function h(spec, ...rest) {
  return build((tag) => document.createElement(tag), spec, rest);
}

/** The same for SVG. */
export function s(spec, ...rest) {
  return build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), spec, rest);
}

/** The same for MathML. */
export function m(spec, ...rest) {
  return build((tag) => document.createElementNS("http://www.w3.org/1998/Math/MathML", tag), spec, rest);
}

function build(create, spec, rest) {
  const [tag, ...classes] = spec.split(".");
  const element = create(tag || "div");
  if (classes.length) element.setAttribute("class", classes.join(" "));
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const [key, part] of Object.entries(value)) element.style.setProperty(key, part);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return rest.length ? fill(element, rest) : element;
}

/** Replace the children. Arrays are flattened, and null, false and "" left out. */
export function fill(element, ...children) {
  const kept = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) if (child != null && child !== false && child !== "") kept.append(child);
  element.replaceChildren(kept);
  return element;
}

/** `fill` for what is drawn again while someone uses it: the keyboard's focus stays on the same link or button. */
export function refill(element, ...children) {
  const identity = (control) => control.getAttribute("href") ?? control.textContent;
  const focused = element.contains(document.activeElement) && identity(document.activeElement);
  fill(element, children);
  const same = focused && [...element.querySelectorAll("a, button")].find((control) => identity(control) === focused);
  if (same) same.focus({ preventScroll: true });
}

/** A function that refills `element` by `draw`, but only when its arguments differ from the last ones. */
export function onChange(element, draw) {
  let drawn;
  return (...data) => {
    const key = JSON.stringify(data);
    if (key !== drawn) refill(element, draw(...data));
    drawn = key;
  };
}
