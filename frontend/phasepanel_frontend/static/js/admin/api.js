// The dashboard changes things only through the REST API.

export const SIGNED_OUT = "Your sign-in has ended. Nothing here is lost: sign in again, then go on in this tab.";

// The server refuses a change that would discard prepared items, until the researcher has agreed.
export async function call(method, url, body) {
  try {
    return await send(method, url, body, { "PhasePanel-Keep-Items": "true" });
  } catch (error) {
    if (error.code !== "discards_items") throw error;
    if (confirm(`${error.message} Go on?`)) return send(method, url, body, {});
    throw new Error("Nothing was saved, and the prepared items stay.", { cause: error });
  }
}

async function send(method, url, body, headers) {
  const isFile = body instanceof Blob;
  // The browser gives a form's type itself, with the boundary between its parts.
  const isForm = body instanceof FormData;
  const type = isForm ? {} : { "Content-Type": isFile ? "application/octet-stream" : "application/json" };
  let response;
  try {
    response = await fetch(url, {
      method,
      headers: { Accept: "application/json", ...type, ...headers },
      body: isFile || isForm || body === undefined ? body : JSON.stringify(body),
    });
  } catch {
    throw new Error("The server cannot be reached. Nothing here is lost: try again in a moment.");
  }
  if (response.status === 204) return { encoding: response.headers.get("PhasePanel-Encoding") ?? "" };
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const message = answer.detail ?? `The server answered ${response.status} ${response.statusText}.`;
  const { code, remedies, mistakes } = answer;
  throw Object.assign(new Error(response.status === 401 ? SIGNED_OUT : message), { code, remedies, mistakes });
}

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

// Each remedy becomes a button that sends the form again, with that field set.
export function showProblem(place, message, remedies = {}) {
  place.querySelector(":scope > .problem")?.remove();
  if (!message) return;
  const ways = Object.entries(remedies).map(([name, textContent]) =>
    element("button", { className: "button slim", name, value: "true", textContent }),
  );
  if (message.includes(SIGNED_OUT)) {
    ways.push(element("a", { className: "button slim", href: "/admin/sign-in", target: "_blank", textContent: "Sign in" }));
  }
  const problem = element("div", { className: "problem notice bad stack tight" });
  problem.append(element("p", { className: "lines", role: "alert", textContent: message }));
  if (ways.length) problem.appendChild(element("div", { className: "row tight" })).append(...ways);
  place.append(problem);
  problem.scrollIntoView({ block: "nearest" });
}
