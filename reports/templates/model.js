// The results, indexed for the matrix, and the one way in which the page makes elements.

const data = JSON.parse(document.getElementById("data").textContent);
const WORST_FIRST = ["fail", "known", "pass", "not_run", "unsupported"];

// Strings become text nodes, so nothing from a results file is ever parsed as markup.
function h(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const name in attributes) {
    if (attributes[name] != null) node.setAttribute(name, attributes[name]);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

// The distinct names: first those of `order`, in that order, then any others.
function inOrder(names, order) {
  const present = new Set(names);
  return [...new Set([...order.filter((name) => present.has(name)), ...present])];
}

const byName = new Intl.Collator("en", { numeric: true }).compare;
const number = new Intl.NumberFormat("en").format;
const mark = (status, text) => h("span", { class: `mark ${status}` }, text);
const ran = (row) => WORST_FIRST.indexOf(row.status) <= WORST_FIRST.indexOf("pass");
const limited = (row) => row.untested.length + row.narrowing.length + row.profile.length + row.declined > 0;
const worstRow = (rows) =>
  rows.reduce((a, b) => (WORST_FIRST.indexOf(b.status) < WORST_FIRST.indexOf(a.status) ? b : a));
const cellAddress = (row) => `#cell=${encodeURIComponent(row.id).replaceAll("%2F", "/")}`;

// An error as a share of its bound. Rounding never moves it to the other side of the bound.
function share(value) {
  if (value >= 1000) return ">1000×";
  if (value >= 10) return `${Math.round(value)}×`;
  if (value > 0 && value < 0.01) return "<1%";
  return `${Math.max(Math.round(value * 100), value > 1 ? 101 : 0)}%`;
}

const columns = data.columns.map(([backend, platform, mode]) => ({ backend, platform, mode }));
const columnKey = ({ backend, platform, mode }) => `${backend}\0${platform}\0${mode}`;
const columnByKey = new Map(columns.map((column) => [columnKey(column), column]));
const severalPlatforms = new Set(columns.map((column) => column.platform)).size > 1;
const columnName = ({ backend, platform, mode }) =>
  [backend, ...(severalPlatforms ? [platform] : []), mode].join(" · ");

const blank = Object.fromEntries([...data.fields, "column", "id", "disputed", "words"].map((key) => [key, null]));
const rows = data.rows.map((places) => {
  const row = { ...blank };
  data.fields.forEach((field, index) => (row[field] = data.pool[places[index]]));
  row.column = columnByKey.get(columnKey(row));
  row.id = `${row.backend}/${row.platform}/${row.mode}/${row.op}/${row.dtype}`;
  return row;
});
const cells = grouped(rows, (row) => row.id);
for (const group of cells.values()) {
  if (group.length > 1) for (const row of group) row.disputed = true;
}

const operators = new Map(
  [...grouped(rows, (row) => row.op)]
    .map(([name, rows]) => ({ name, rows, family: rows.find((row) => row.family)?.family ?? "other" }))
    .sort((a, b) => byName(a.family, b.family) || byName(a.name, b.name))
    .map((operator) => [operator.name, operator]),
);

// What a search looks through, beyond the operator's name and family.
function words(row) {
  const failures = row.failures.map((each) => `${each.aspect} ${each.kind} ${each.message} ${each.reason ?? ""}`);
  return (row.words ??= [row.id, ...failures].join(" ").toLowerCase());
}
