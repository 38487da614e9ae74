// Conveniences only: every page works without this.
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);

// A chunk and its boxes light up together.
function light(name, id) {
  for (const each of all("[data-chunk]")) each.classList.toggle(name, each.dataset.chunk === id);
}

// A page that is taller than the window scrolls by itself, so it follows the chunk.
function reveal(id) {
  const [frame, boxes] = [one("figure.beside"), all(".region").find((each) => each.dataset.chunk === id)];
  if (!boxes) return;
  const [outer, inner] = [frame, boxes].map((each) => each.getBoundingClientRect());
  frame.scrollTop += Math.min(inner.top - outer.top - 12, Math.max(inner.bottom - outer.bottom + 12, 0));
}
for (const [event, name] of [["pointerover", "lit"], ["focusin", "lit"], ["click", "chosen"]]) {
  addEventListener(event, ({ target }) => {
    const id = target.closest?.("[data-chunk]")?.dataset.chunk;
    if (id || name === "lit") light(name, id);
    if (id && target.closest("article")) reveal(id);
  });
}
if (!location.hash) one("article.chosen")?.scrollIntoView({ block: "nearest" });
reveal(one(".chosen")?.dataset.chunk);

for (const picture of all(".sheet img")) {
  const giveUp = () => picture.parentNode.classList.add("undrawn");
  picture.addEventListener("error", giveUp);
  if (picture.complete && !picture.naturalWidth) giveUp();
}

function countTicks() {
  for (const button of all("[data-needs-ticks]")) button.disabled = !one("[name=ticked]:checked");
}
addEventListener("change", ({ target }) => {
  if (target.matches("[data-all]")) for (const box of all("input[name=ticked]")) box.checked = target.checked;
  countTicks();
});
addEventListener("pageshow", countTicks);

addEventListener("keydown", (event) => {
  if (event.target.matches("input, textarea, select, .scroll") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "/") {
    event.preventDefault();
    one("input[name=q]")?.focus();
  }
  const turn = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (turn && !event.shiftKey) one(`a[rel=${turn}][href]`)?.click();
});

// Follows work in the background, and shows a list afresh at its end unless that would lose the user's input.
async function follow(notice) {
  let isTouched = false;
  for (const event of ["input", "beforetoggle"]) addEventListener(event, () => (isTouched = true), true);
  while (notice.dataset.follow) {
    await new Promise((wake) => setTimeout(wake, 700));
    const answer = await fetch(notice.dataset.follow).then((response) => response.text(), () => "");
    const next = new DOMParser().parseFromString(answer, "text/html").getElementById("job");
    if (!next) return notice.replaceChildren("The server no longer reports on this work. Reload the page.");
    if (next.textContent !== notice.textContent) notice.replaceChildren(...next.childNodes);
    notice.className = next.className;
    notice.dataset.follow = next.dataset.follow ?? "";
  }
  if (one("[data-refresh]") && !isTouched) location.reload();
}
all("#job[data-follow]").forEach(follow);
