// Small comforts. Every page is whole without them.

document.addEventListener("keydown", (event) => {
  const typing = event.target.closest("textarea, select, input:not([type=checkbox])");
  const search = document.querySelector("input[type=search]");
  if (event.key === "/" && search && !typing && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

// On a narrow screen the results come first.
if (matchMedia("(max-width: 860px)").matches) document.getElementById("facets")?.removeAttribute("open");

// Keep addresses short. An empty value matters only where it takes a default filter away.
document.addEventListener("htmx:configRequest", ({ detail: { formData, verb } }) => {
  if (verb !== "get") return;
  for (const name of new Set(formData.keys())) {
    const values = formData.getAll(name).flatMap((value) => (name === "q" ? value : value.split("\t"))).filter(Boolean);
    const clearsDefault = document.querySelector(`#listing > input[name="${name}"][value=""]`);
    if (values.length || !clearsDefault) formData.delete(name);
    values.forEach((value) => formData.append(name, value));
  }
});

// New results leave folded panels and the keyboard's focus as they were, and are announced.
let panels = [];
let focused = "";
document.addEventListener("htmx:beforeSwap", () => {
  panels = [...document.querySelectorAll("#listing details[id]")].map(({ id, open }) => [id, open]);
  focused = document.activeElement.closest("#listing") ? document.activeElement.id : "";
});
document.addEventListener("htmx:afterSwap", ({ detail: { target } }) => {
  if (target.id !== "listing") return; // strips and grids bring no new results
  for (const [id, open] of panels) document.getElementById(id)?.toggleAttribute("open", open);
  if (focused) {
    // An unticked option may have moved into a fold, or be gone.
    const control = document.getElementById(focused) ?? document.getElementById("results");
    control?.closest("details")?.setAttribute("open", "");
    control?.focus();
  }
  const announcement = document.getElementById("announcement");
  if (announcement) announcement.textContent = document.getElementById("count")?.textContent ?? "";
});

// Stale results must not pass for an answer.
for (const failure of ["htmx:responseError", "htmx:sendError"]) {
  document.addEventListener(failure, ({ detail: { target } }) => {
    const count = target.querySelector("#count");
    if (count) count.textContent = "The site did not answer, so these results are out of date. Try again.";
  });
}

// A line to copy gets a button, where the browser lets a page copy.
for (const line of navigator.clipboard ? document.querySelectorAll(".usage pre") : []) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", () =>
    navigator.clipboard.writeText(line.textContent).then(
      () => (button.textContent = "Copied"),
      () => (button.textContent = "Not copied"),
    ),
  );
  line.after(button);
}
