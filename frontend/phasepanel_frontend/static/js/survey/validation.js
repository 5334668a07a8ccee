// A browser tells of an empty field in its own language, which need not be the page's.

const { required } = document.getElementById("visit").dataset;

export function wordValidation() {
  const word = ({ target }) => target.setCustomValidity(target.validity.valueMissing ? (target.dataset.required ?? required) : "");
  addEventListener("invalid", word, { capture: true });
  // All of them, since choosing one radio button answers for its whole group.
  addEventListener("input", ({ target }) => [...(target.form?.elements ?? [])].forEach((each) => each.setCustomValidity("")));
}
