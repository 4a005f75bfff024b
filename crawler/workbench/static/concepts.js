// The concept tree works without this. It fetches the tree anew in place, and names the languages.
"use strict";

{
  const form = document.getElementById("browse");
  const parts = [...document.querySelectorAll("[data-browsed]")];
  const shown = new Map(parts.map((part) => [part, part.innerHTML]));
  let queue = Promise.resolve();
  let timer;

  // One request at a time, since each step through the tree builds on the last.
  const inTurn = (step) => (queue = queue.then(step));

  async function load(address) {
    clearTimeout(timer);
    const text = await fetch(address).then((response) => response.text()).catch(() => "");
    const fresh = new DOMParser().parseFromString(text, "text/html");
    return fresh.querySelector("[data-browsed]") && fresh;
  }

  function show(fresh, wanted) {
    const focused = document.activeElement.id;
    for (const part of wanted) {
      const next = fresh.getElementById(part.id);
      shown.set(part, next.innerHTML);
      part.replaceChildren(...next.childNodes);
      part.ariaBusy = null;
    }
    document.getElementById(focused)?.focus({ preventScroll: true });
  }

  // The button or tick box may have been replaced while it waited its turn.
  async function browse({ name, value, checked }) {
    const rest = [...new FormData(form)].filter((field) => name !== "tick" || field[0] !== name || field[1] !== value);
    const address = `${location.pathname}?${new URLSearchParams(checked === false ? rest : [[name, value], ...rest])}`;
    for (const part of parts) part.ariaBusy = "true";
    const fresh = await load(address);
    if (!fresh) return location.assign(address); // which shows what is wrong
    show(fresh, parts);
    history.replaceState(null, "", address);
    if (name === "concept") document.getElementById("branch").scrollIntoView({ block: "nearest" });
    if (name === "whole") form.elements.find.value = "";
    if (form.elements.name) form.elements.name.placeholder = fresh.getElementById("name").placeholder;
    awaitFigures(fresh);
  }

  // These parts are not left to the page's own polling, whose late answer would undo a step through the tree.
  function awaitFigures(page, isBehind = false) {
    const seconds = Number(page.body.dataset.poll) || Number(isBehind);
    if (seconds && form.method !== "post") timer = setTimeout(() => inTurn(renew), 1000 * seconds);
  }

  async function renew() {
    const fresh = document.hidden ? null : await load(location.href);
    if (!fresh) return awaitFigures(document, true);
    const changed = parts.filter((part) => shown.get(part) !== fresh.getElementById(part.id).innerHTML);
    const idle = changed.filter((part) => !part.querySelector("[data-typed], form:focus-within, :active"));
    show(fresh, idle);
    awaitFigures(fresh, idle.length < changed.length);
  }

  if (parts.length) awaitFigures(document);

  document.addEventListener("click", (event) => {
    const button = event.target.closest("[data-browse]");
    if (!button) return;
    event.preventDefault();
    inTurn(() => browse(button));
  });
  document.addEventListener("change", ({ target: { name, value, checked } }) => {
    if (name === "tick") inTurn(() => browse({ name, value, checked }));
  });

  // Enter would press the form's first button, which is Find.
  document.getElementById("name")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    document.getElementById("add").click();
  });

  const languages = new Intl.DisplayNames("en", { type: "language" });
  for (const each of document.querySelectorAll("[data-language]")) each.textContent = languages.of(each.textContent);
}
