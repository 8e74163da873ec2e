// The panel for one cell: its failures, what was tested, its sibling dtypes and its plots.

function copyButton(label, text) {
  // Browsers give a clipboard only to pages from a file or from https.
  if (!navigator.clipboard) return null;
  const button = h("button", { type: "button", "aria-live": "polite" }, label);
  button.addEventListener("click", async () => {
    const written = navigator.clipboard.writeText(text);
    button.textContent = await written.then(() => "Copied", () => "Not allowed");
    setTimeout(() => (button.textContent = label), 1500);
  });
  return button;
}

function failureCard(failure) {
  const status = failure.known ? "known" : "fail";
  const [diagnosis, ...rest] = failure.message.trim().split("\n");
  const url = failure.link ? h("a", { href: failure.url, rel: "noopener noreferrer" }, failure.url) : failure.url;
  const saved = [
    failure.caseAddress && h("a", { href: failure.caseAddress, download: "" }, "Saved case"),
    failure.scriptAddress && h("a", { href: failure.scriptAddress, download: "" }, "Script"),
  ].filter(Boolean);
  return h(
    "article",
    { class: `failure ${status}` },
    h(
      "h3",
      {},
      mark(status, failure.known ? "Known failure" : "New failure"),
      failure.aspect && h("code", {}, failure.aspect),
      h("span", { class: "quiet" }, failure.kind),
    ),
    h("p", { class: "diagnosis" }, diagnosis),
    rest.length > 0 && h("pre", {}, rest.join("\n")),
    failure.attrs && h("p", {}, "Needs the attributes ", h("code", {}, failure.attrs)),
    (failure.reason || url) && h("p", { class: "reason" }, failure.reason, " ", url),
    failure.replay &&
      h(
        "div",
        { class: "command" },
        h("p", {}, h("span", { class: "quiet" }, "In the report's folder: "), h("code", {}, failure.replay)),
        copyButton("Copy", failure.replay),
      ),
    failure.source &&
      h(
        "details",
        {},
        h("summary", {}, "Reproducer"),
        h("pre", { class: "source" }, failure.source),
        copyButton("Copy the script", failure.source),
      ),
    saved.length > 0 && h("p", { class: "saved" }, "Download: ", saved),
  );
}

function rowFacts(row) {
  const facts = [
    ["Reason", row.reason],
    ["Judged", ran(row) && `${number(row.cases)} cases, ${number(row.elements)} input elements`],
    ["Held to a bound", row.judged > 0 && `${number(row.judged)} output elements`],
    ["Worst error", row.worst != null && `${share(row.worst)} of its bound`],
    ["Operator", ran(row) && (row.native ? "native" : "composed from other operators")],
    ["Declined cases", row.declined > 0 && number(row.declined)],
    ["Untested attributes", row.untested.join(", ")],
    ["Narrowing", row.narrowing.join("; ")],
    ["Profile", row.profile.join(", ")],
    ...row.fixed.map(([aspect, reason]) => ["Fixed", `${aspect} is still listed as known: ${reason}`]),
  ];
  const shown = facts.filter(([, value]) => value);
  return h("dl", { class: "pairs" }, shown.flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
}

function resultSection(row, place, group) {
  const failures = [...row.failures].sort((a, b) => a.known - b.known);
  return h(
    "section",
    { class: "result" },
    h(
      "p",
      { class: "status" },
      h("span", { class: `badge ${row.status}` }, mark(row.status, data.labels[row.status])),
      group.length > 1 && ` Runs disagree: result ${place + 1} of ${group.length}`,
    ),
    failures.map(failureCard),
    rowFacts(row),
  );
}

function aspectTable(chosen) {
  const siblings = operators.get(chosen.op).rows.filter((row) => row.column === chosen.column);
  const byDtype = grouped(siblings, (row) => row.dtype);
  const aspects = inOrder(siblings.flatMap((row) => Object.keys(row.aspects)), data.aspects);
  const aspectCell = (status) =>
    status
      ? h("td", { class: status }, h("span", { class: `mark ${status}`, role: "img", "aria-label": status }))
      : h("td", {});
  const line = (row) =>
    h(
      "tr",
      { "aria-current": row.id === chosen.id ? "true" : null },
      h("th", { scope: "row" }, h("a", { href: cellAddress(row) }, row.dtype)),
      h("td", { class: "word" }, mark(row.status, data.labels[row.status])),
      aspects.map((aspect) => aspectCell(row.aspects[aspect])),
      h("td", { class: "number" }, ran(row) && number(row.cases)),
      h("td", { class: "number" }, row.worst != null && share(row.worst)),
    );
  const heading = h(
    "tr",
    {},
    ["dtype", "status"].map((name) => h("th", { scope: "col" }, name)),
    aspects.map((aspect) => h("th", { scope: "col", class: "turned" }, h("span", {}, aspect))),
    ["cases", "error"].map((name) => h("th", { scope: "col", class: "number" }, name)),
  );
  const lines = inOrder(byDtype.keys(), data.dtypes).flatMap((dtype) => byDtype.get(dtype).map(line));
  const table = h("table", { class: "plain aspects" }, h("thead", {}, heading), h("tbody", {}, lines));
  return h(
    "section",
    {},
    h("h3", {}, "Dtypes and aspects"),
    h("p", { class: "quiet" }, "A blank aspect had no judged case. The error is the worst, as a share of its bound."),
    h("div", { class: "scroll" }, table),
  );
}

function elsewhere(chosen) {
  const peers = operators.get(chosen.op).rows.filter((row) => row.dtype === chosen.dtype && row.id !== chosen.id);
  const link = (row) =>
    h(
      "a",
      { class: `badge ${row.status}`, href: cellAddress(row), "aria-label": `${row.id}: ${data.labels[row.status]}` },
      mark(row.status, columnName(row)),
    );
  return (
    peers.length > 0 &&
    h("section", {}, h("h3", {}, "On other backends and modes"), h("p", { class: "peers" }, peers.map(link)))
  );
}

function detail(id) {
  const group = cells.get(id);
  const [row] = group ?? [];
  const head = h(
    "div",
    { class: "head" },
    h(
      "div",
      {},
      h("h2", { id: "detail-title" }, row ? `${row.op} · ${row.dtype}` : "This report has no such cell"),
      h("code", { class: "quiet" }, id),
    ),
    row && copyButton("Copy link", new URL(cellAddress(row), location.href).href),
    h("button", { id: "close", type: "button", autofocus: "" }, "Close"),
  );
  const body = row ? [...group.map(resultSection), aspectTable(row), plots(row), elsewhere(row)] : [];
  return h("div", { class: "panel" }, head, body);
}
