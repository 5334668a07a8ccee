// Saves what unknown labels mean, then repeats the dry run.

import { call } from "./api.js";
import { sending } from "./sending.js";

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.id !== "labels") return;
  event.preventDefault();
  const meanings = { aliases: Object.create(null), exclude: [], ignore: [] };
  for (const select of form.querySelectorAll("select")) {
    if ("list" in select.selectedOptions[0].dataset) meanings[select.value].push(select.dataset.label);
    else meanings.aliases[select.dataset.label] = select.value;
  }
  await sending(form, async () => {
    await call("POST", form.action, meanings);
    document.getElementById("check").requestSubmit();
    return true;
  });
});
