// Tells a form's mistakes by the labels on the page, and marks their controls.
// A mistake has its `advice`, and either its `control` or its `location` in what the form sent.

import { childrenOf, keyOf } from "./values.js";

// The control or group at a location, and the steps that lead on from it, such as to a line.
function follow(form, location) {
  if (!form.dataset.kind) {
    const control = [...form.elements].find(({ name, type }) => type !== "hidden" && [location[0], `${location[0]}[]`].includes(name));
    return { node: control, rest: [] };
  }
  let node = form;
  const rest = [...location];
  while (rest.length) {
    const children = childrenOf(node);
    const child = node.dataset.kind === "list" ? children[rest[0]] : children.find((one) => keyOf(one, node) === rest[0]);
    if (!child) break;
    node = child;
    rest.shift();
  }
  if (rest[0] === "[key]") node = node.closest(".entry").querySelector(".entry-key");
  return { node: node === form ? undefined : node, rest };
}

function titleOf(element) {
  const list = element.parentElement;
  if (element.matches("[data-kind=map] > .entry")) return element.querySelector(".entry-key").value.trim();
  if (element.matches("[data-kind=list] > .entry")) {
    const number = [...list.querySelectorAll(":scope > .entry")].indexOf(element) + 1;
    return `${element.querySelector(":scope > fieldset > legend")?.textContent ?? "Entry"} ${number}`;
  }
  if (element.matches("[data-kind=list] > .entry > fieldset") || element.querySelector(":scope > [name$='[]']")) return "";
  return element.querySelector(":scope:is(label) > span, :scope > legend:not(.visually-hidden), :scope > summary > h3")?.textContent;
}

// Such as "Profile → Entry 5 → Key".
function nameOf(node) {
  const titles = [];
  for (let element = node; element.tagName !== "FORM"; element = element.parentElement) titles.unshift(titleOf(element));
  return titles.filter(Boolean).join(" → ");
}

export function clearMistakes(form) {
  for (const control of form.querySelectorAll("[aria-invalid]")) control.removeAttribute("aria-invalid");
}

// Returns the text to show. Where no mistake has a control, as in an uploaded file, that is the server's own.
export function markMistakes(form, { message, mistakes = [] }) {
  const found = mistakes.map(({ control, location, advice }) => ({ advice, ...(control ? { node: control, rest: [] } : follow(form, location)) }));
  if (!found.some(({ node }) => node)) return message;
  const lines = found.map(({ node, rest, advice }) => {
    if (!node) return `${advice}.`;
    node.closest("details")?.setAttribute("open", "");
    if (node.matches("input, select, textarea")) node.ariaInvalid = "true";
    const line = node.dataset.kind === "lines" && Number.isInteger(rest[0]) ? `, line ${rest[0] + 1}` : "";
    return `${nameOf(node)}${line}: ${advice}.`;
  });
  form.querySelector("[aria-invalid]")?.focus();
  return lines.join("\n");
}
