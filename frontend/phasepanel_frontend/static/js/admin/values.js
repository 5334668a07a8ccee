// What a form sends. A control that is left empty, or does not apply, is left out.

const applies = (control) => !control.closest("[data-shown-for][hidden]");

function valueOf(control) {
  if (!applies(control)) return undefined;
  if (control.type === "checkbox") return control.checked;
  if (control.dataset.kind === "lines") return control.value.split("\n").map((line) => line.trim()).filter(Boolean);
  if (control.value === "") return undefined;
  if (control.dataset.kind === "json") return JSON.parse(control.value);
  return control.type === "number" ? Number(control.value) : control.value;
}

// Nested controls: `data-kind` is object, list or map around them, and `data-key` their name.
export const childrenOf = (node) =>
  [...node.querySelectorAll("[data-kind]")].filter((child) => child.parentElement.closest("[data-kind]") === node);

const nameField = (child) => child.closest(".entry").querySelector(".entry-key");

export const keyOf = (child, parent) => (parent.dataset.kind === "map" ? nameField(child).value.trim() : child.dataset.key);

function treeOf(node) {
  const kind = node.dataset.kind;
  if (!["object", "list", "map"].includes(kind)) return valueOf(node);
  const children = childrenOf(node);
  if (kind === "list") return children.map(treeOf);
  const keys = children.map((child) => keyOf(child, node));
  const repeats = children.filter((_, index) => keys.indexOf(keys[index]) !== index);
  refuse(repeats.map(nameField), "another entry has this name; rename one");
  return Object.fromEntries(children.map((child, index) => [keys[index], treeOf(child)]));
}

function refuse(controls, advice) {
  if (controls.length) throw Object.assign(new Error(advice), { mistakes: controls.map((control) => ({ control, advice })) });
}

export function bodyOf(form, submitter) {
  // A number field that holds something else, such as "10-15", claims to be empty.
  refuse([...form.elements].filter((control) => applies(control) && control.validity.badInput), "give one number, such as 10");
  if (form.dataset.kind) return treeOf(form);
  const file = form.querySelector("input[type=file]");
  if (file) return file.files[0];
  const body = {};
  for (const control of form.elements) {
    if (!control.name || control.disabled || (control.type === "submit" && control !== submitter)) continue;
    if (control.type === "radio" && !control.checked) continue;
    if (control.name.endsWith("[]")) {
      const list = (body[control.name.slice(0, -2)] ??= []);
      if (control.checked) list.push(control.value);
    } else {
      body[control.name] = valueOf(control);
    }
  }
  return body;
}
