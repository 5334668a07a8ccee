// The question screen's texts, with the plural forms and numbers of the page's language.

const { lang } = document.documentElement;
const plurals = new Intl.PluralRules(lang);
// Latin digits, as on the server's pages and on the keys that choose a confidence.
const numbers = new Intl.NumberFormat(lang, { numberingSystem: "latn" });

export const percents = new Intl.NumberFormat(lang, { style: "percent", numberingSystem: "latn" });

export const words = JSON.parse(document.getElementById("section").dataset.words);

/** `message` is a text, or its plural forms by name. */
export function fill(message, values) {
  const form = plurals.select(values.count ?? values.minutes);
  const text = typeof message === "string" ? message : (message[form] ?? message.other);
  return text.replace(/{(\w+)}/g, (_, name) => (typeof values[name] === "number" ? numbers.format(values[name]) : values[name]));
}
