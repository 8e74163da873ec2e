// The filters and the open cell live in the address, so every view has a link and Back works.

const FILTERS = ["q", "show", "family", "dtype", "backend", "view"];
const control = (id) => document.getElementById(id);
const dialog = control("detail");
let state = {};

function apply(next) {
  const previous = state;
  state = next;
  if (FILTERS.some((name) => state[name] !== previous[name])) {
    drawMatrix(state);
    fitFrame();
  }
  if (state.cell === previous.cell) return;
  if (!state.cell) return dialog.close();
  dialog.replaceChildren(detail(state.cell));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
  control("close").focus();
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const next = { cell: given.get("cell") ?? "" };
  for (const name of FILTERS) {
    // A link to an older report may name a choice that this one lacks: the control then falls back to all.
    control(name).value = given.get(name) ?? "";
    if (control(name).selectedIndex === -1) control(name).value = "";
    next[name] = control(name).value;
  }
  apply(next);
}

function change(changes, method) {
  apply({ ...state, ...changes });
  const query = new URLSearchParams(Object.entries(state).filter(([, value]) => value));
  history[method](null, "", `#${query.toString().replaceAll("%2F", "/")}`);
}

// A matrix wider than the page scrolls inside a frame. One that fits scrolls with the page.
function fitFrame() {
  control("frame").classList.toggle("wide", matrix.offsetWidth > control("frame").offsetWidth);
}

const choices = {
  family: new Set([...operators.values()].map((operator) => operator.family)),
  dtype: inOrder(rows.map((row) => row.dtype), data.dtypes),
  backend: new Set(columns.map((column) => column.backend)),
};
for (const [id, names] of Object.entries(choices)) {
  control(id).append(...[...names].map((name) => h("option", { value: name }, name)));
}

control("filters").addEventListener("input", ({ target }) => change({ [target.id]: target.value }, "replaceState"));
control("reset").addEventListener("click", () => {
  history.pushState(null, "", "#");
  readAddress();
});
control("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const current = root.style.colorScheme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.style.colorScheme = current === "dark" ? "light" : "dark";
});
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  matrix.querySelector('[tabindex="0"]')?.focus();
});
document.addEventListener("click", (event) => {
  if (event.target === dialog || event.target.id === "close") return dialog.close();
  const link = event.target.closest('a[href^="#cell="]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  // Following the link as it stands would drop the filters.
  event.preventDefault();
  change({ cell: new URLSearchParams(link.hash.slice(1)).get("cell") }, "pushState");
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || dialog.open || event.target === control("q")) return;
  event.preventDefault();
  control("q").focus();
});
dialog.addEventListener("close", () => {
  if (state.cell && !dialog.open) change({ cell: "" }, "pushState");
});
addEventListener("hashchange", readAddress);
addEventListener("resize", fitFrame);

readAddress();
// A report of one cell, such as a sweep's, has nothing else to show.
if (cells.size === 1 && !location.hash) change({ cell: rows[0].id }, "replaceState");
