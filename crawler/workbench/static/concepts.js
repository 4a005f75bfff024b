// The concept tree works without this. It fetches the tree anew in place, and names the languages.
"use strict";

{
  const form = document.getElementById("browse");
  const parts = () => document.querySelectorAll("[data-browsed]");
  let latest;

  async function browse(button) {
    const query = new URLSearchParams(new FormData(form, button));
    const address = `${location.pathname}?${query}`;
    latest?.abort();
    const { signal } = (latest = new AbortController());
    for (const part of parts()) part.ariaBusy = "true";
    let fresh;
    try {
      fresh = new DOMParser().parseFromString(await (await fetch(address, { signal })).text(), "text/html");
    } catch {
      if (signal.aborted) return;
    }
    if (!fresh?.querySelector("[data-browsed]")) return location.assign(address); // which shows what is wrong
    const focused = document.activeElement.id;
    for (const part of parts()) {
      part.replaceChildren(...fresh.getElementById(part.id).childNodes);
      part.ariaBusy = null;
    }
    history.replaceState(null, "", address);
    document.getElementById(focused)?.focus({ preventScroll: true });
    if (button?.name === "whole") form.elements.find.value = "";
    if (form.elements.name) form.elements.name.placeholder = fresh.getElementById("name").placeholder;
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-browse]");
    if (!button) return;
    event.preventDefault();
    browse(button);
  });
  document.addEventListener("change", (event) => event.target.name === "tick" && browse());

  // Enter would press the form's first button, which is Find.
  document.getElementById("name")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    document.getElementById("add").click();
  });

  const languages = new Intl.DisplayNames("en", { type: "language" });
  for (const each of document.querySelectorAll("[data-language]")) each.textContent = languages.of(each.textContent);
}
