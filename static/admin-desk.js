// Suggests the catalog's targets under a text input, which still takes any name.
document.addEventListener("DOMContentLoaded", () => {
  for (const input of document.querySelectorAll("input[data-suggest]")) {
    const list = document.createElement("datalist");
    list.id = `${input.id}-suggestions`;
    input.after(list);
    input.setAttribute("list", list.id);

    const suggest = async () => {
      const term = input.value;
      const query = new URLSearchParams({ app_label: "catalog", model_name: "patch", field_name: "target", term });
      const response = await fetch(`${input.dataset.suggest}?${query}`);
      if (response.ok && input.value === term) {
        const { results } = await response.json();
        list.replaceChildren(...results.map((target) => new Option("", target.id)));
      }
    };
    let timer;
    input.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(suggest, 150);
    });
  }
});

// Django's search box and select2's controls, made once jQuery is ready, have no name for screen readers.
window.django?.jQuery?.(() => {
  const controls = "#searchbar, .select2-search__field, .select2-selection, .select2-selection__rendered[role]";
  for (const control of document.querySelectorAll(controls)) {
    const label = control.closest(".desk-row")?.querySelector("label");
    control.setAttribute("aria-label", label?.textContent ?? "Search");
  }
});

// Back restores what was typed, but fetches the hidden values afresh. The history entry keeps the first ones,
// so that the server can tell which fields someone else has changed since.
document.addEventListener("DOMContentLoaded", () => {
  const seen = document.querySelector("input[name=seen]");
  if (!seen) return;
  if (history.state?.seen) {
    seen.form.elements.seen_at_first.value = history.state.seen;
  } else {
    history.replaceState({ seen: seen.value }, "");
  }
});

// The browser would show only the answer to a double click's second request, which finds the work done.
const DOUBLE_CLICK_MILLISECONDS = 1000;
let submittedAt = -Infinity;
document.addEventListener("submit", (event) => {
  if (event.timeStamp - submittedAt < DOUBLE_CLICK_MILLISECONDS) event.preventDefault();
  else if (!event.defaultPrevented) submittedAt = event.timeStamp;
});
