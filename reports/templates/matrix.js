// The matrix: a line for each operator, which opens to a line for each dtype.

const SHOW = new Map([
  ...WORST_FIRST.map((status) => [status, (row) => row.status === status]),
  ["failures", (row) => row.status === "fail" || row.status === "known"],
  ["fixed", (row) => row.fixed.length > 0],
  ["limited", (row) => ran(row) && limited(row)],
  ["composed", (row) => ran(row) && !row.native],
  ["disputed", (row) => row.disputed],
]);
const FLAGS = [
  ["c", "composed", SHOW.get("composed")],
  ["*", "tested with limits", SHOW.get("limited")],
  ["≠", "runs disagree", SHOW.get("disputed")],
];
const matrix = document.getElementById("matrix");
const opened = new Set();

function tally(group) {
  const byStatus = grouped(group, (row) => row.status);
  const statuses = WORST_FIRST.filter((status) => byStatus.has(status));
  const phrases = statuses.map((status) => `${number(byStatus.get(status).length)} ${data.labels[status]}`);
  return { byStatus, statuses, phrases };
}

function statusMarks(group, byStatus, statuses) {
  if (!group.some(ran)) return mark(statuses[0], statuses[0] === "not_run" && "not run");
  if (group.length === 1) {
    const aspects = [...new Set(group[0].failures.map((failure) => failure.aspect))];
    return mark(statuses[0], aspects.length > 3 ? `${aspects.length} aspects` : aspects.join(" "));
  }
  return statuses.map((status) =>
    status === "unsupported"
      ? h("span", { class: "of" }, `/${group.length}`)
      : mark(status, byStatus.get(status).length),
  );
}

// One square. It leads to the worst of its cells, among those that the filters picked if there are any.
function square(group, { accuracy, picks }) {
  if (!group) return h("td", {});
  const { byStatus, statuses, phrases } = tally(group);
  const flags = FLAGS.filter(([, , has]) => group.some(has));
  const picked = group.filter(picks);
  let target = worstRow(picked.length ? picked : group);
  let content = statusMarks(group, byStatus, statuses);
  let gauge = null;
  if (accuracy && group.some(ran)) {
    const bounded = group.filter((row) => row.worst != null);
    content = mark(statuses[0], statuses[0] === "pass" && "exact");
    if (bounded.length) {
      target = bounded.reduce((a, b) => (b.worst > a.worst ? b : a));
      content = mark(statuses[0], share(target.worst));
      gauge = Math.min(target.worst, 1);
      phrases.push(`worst error ${share(target.worst)} of its bound, in ${target.dtype}`);
    }
  }
  const label = `${target.op} on ${columnName(target)}: ${[...phrases, ...flags.map(([, name]) => name)].join(", ")}`;
  const link = h(
    "a",
    { href: cellAddress(target), tabindex: -1, title: label, "aria-label": label },
    content,
    flags.length > 0 && h("sup", {}, flags.map(([sign]) => sign).join("")),
  );
  if (gauge !== null) link.style.setProperty("--gauge", `${gauge * 100}%`);
  return h("td", { class: statuses[0] }, link);
}

function line(kind, heading, group, view) {
  const byColumn = grouped(group, (row) => row.column);
  const squares = view.columns.map((column) => square(byColumn.get(column), view));
  return h("tr", { class: kind }, h("th", { scope: "row" }, heading), squares);
}

function dtypeLines(group, view) {
  const byDtype = grouped(group, (row) => row.dtype);
  return inOrder(byDtype.keys(), data.dtypes)
    .filter((dtype) => byDtype.get(dtype).some(view.picks))
    .map((dtype) => line("dtype", dtype, byDtype.get(dtype), view));
}

function operatorLines(name, group, view) {
  const breakable = name.split(/(?=[_.])/).flatMap((part) => [h("wbr", {}), part]);
  const attributes = { type: "button", tabindex: -1, "aria-expanded": opened.has(name), "aria-label": name };
  const button = h("button", attributes, h("span", {}, breakable.slice(1)));
  const own = line(`operator ${worstRow(group).status}`, button, group, view);
  let below = opened.has(name) ? dtypeLines(group, view) : [];
  button.addEventListener("click", () => {
    if (!opened.delete(name)) opened.add(name);
    button.setAttribute("aria-expanded", opened.has(name));
    for (const each of below) each.remove();
    below = opened.has(name) ? dtypeLines(group, view) : [];
    own.after(...below);
  });
  return [own, ...below];
}

// A column's statuses in proportion.
function bar(group) {
  const { byStatus, statuses, phrases } = tally(group);
  const parts = statuses.map((status) => {
    const part = h("span", { class: status });
    part.style.flexGrow = (100 * byStatus.get(status).length) / group.length;
    return part;
  });
  return h("div", { class: "bar", role: "img", title: phrases.join(", ") || "no cells" }, parts);
}

function heading(shown, chosen) {
  const backends = [...grouped(shown, (column) => column.backend)];
  const byColumn = grouped(chosen.flatMap((operator) => operator.rows), (row) => row.column);
  const variant = (column) => [
    severalPlatforms && h("div", { class: "platform" }, column.platform),
    column.mode,
    bar(byColumn.get(column) ?? []),
  ];
  const corner = severalPlatforms || !columns.length ? "Operator" : `Operator, on ${columns[0].platform}`;
  return h(
    "thead",
    {},
    h(
      "tr",
      {},
      h("th", { scope: "col", rowspan: 2, class: "corner" }, corner),
      backends.map(([name, group]) => h("th", { scope: "colgroup", colspan: group.length, class: "backend" }, name)),
    ),
    h("tr", {}, shown.map((column) => h("th", { scope: "col", class: "variant" }, variant(column)))),
  );
}

// A term found in operators' names is sought there alone: "exp" does not mean each message that says "expected".
// An aspect's name is the exception, so that "nan" finds failures as well as isnan.
function searchTest(term) {
  const named = [...operators.values()].filter(({ name, family }) => `${name} ${family}`.toLowerCase().includes(term));
  const names = new Set(named.map(({ name }) => name));
  const everywhere = names.size === 0 || data.aspects.includes(term);
  return (row) => names.has(row.op) || (everywhere && words(row).includes(term));
}

// Dtype and backend remove cells. Show and search only choose lines, which keep all their squares, so that a
// failure is seen beside the other backends' results.
function choose(state) {
  const terms = state.q.toLowerCase().split(/\s+/).filter(Boolean);
  const wanted = SHOW.get(state.show) ?? (() => true);
  const inScope = (row) =>
    (!state.dtype || row.dtype === state.dtype) && (!state.backend || row.backend === state.backend);
  const tests = terms.map(searchTest);
  const picks = (row) => wanted(row) && tests.every((test) => test(row));
  const chosen = [...operators.values()]
    .filter((operator) => !state.family || operator.family === state.family)
    .map((operator) => ({ ...operator, rows: operator.rows.filter(inScope) }))
    .filter((operator) => operator.rows.some(picks));
  return { chosen, picks };
}

// The lines that a screen can hold are drawn at once, and the others a batch a frame, so typing never waits.
const BATCH = 40;
let nextBatch = 0;

function drawMatrix(state) {
  const { chosen, picks } = choose(state);
  const shown = columns.filter((column) => !state.backend || column.backend === state.backend);
  const view = { columns: shown, picks, accuracy: state.view === "accuracy" };
  const body = h("tbody", {});
  const drawFrom = (start) => {
    chosen.slice(start, start + BATCH).forEach(({ name, family, rows }, offset) => {
      if (family !== chosen[start + offset - 1]?.family) {
        body.append(h("tr", { class: "family" }, h("th", { colspan: shown.length + 1 }, h("span", {}, family))));
      }
      body.append(...operatorLines(name, rows, view));
    });
    const more = start + BATCH < chosen.length;
    matrix.setAttribute("aria-busy", more);
    if (more) nextBatch = setTimeout(drawFrom, 30, start + BATCH);
  };
  clearTimeout(nextBatch);
  drawFrom(0);
  body.querySelector("button")?.setAttribute("tabindex", 0);
  matrix.style.setProperty("--columns", shown.length);
  matrix.replaceChildren(heading(shown, chosen), body);
  document.getElementById("shown").textContent = `${number(chosen.length)} of ${number(operators.size)} operators`;
  document.getElementById("nothing").hidden = chosen.length > 0;
  document.getElementById("accuracy-key").hidden = !view.accuracy;
}

// The matrix is one stop for Tab, and the arrow keys move inside it.
matrix.addEventListener("focusin", ({ target }) => {
  if (target === matrix) return;
  matrix.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  target.setAttribute("tabindex", 0);
});
matrix.addEventListener("keydown", (event) => {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const from = event.target.closest("th, td");
  if (!move || !from || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  let [down, across] = [from.parentNode.rowIndex, from.cellIndex];
  const width = from.parentNode.cells.length;
  while (matrix.rows[(down += move[0])] && (across += move[1]) >= 0 && across < width) {
    // A dtype's name takes no focus, so going down the names enters its line at the first square.
    const within = move[0] && across === 0 ? matrix.rows[down] : matrix.rows[down].cells[across];
    const next = within?.querySelector("a, button");
    if (next) return next.focus();
  }
});
