// Error against input magnitude: one small plot for each backend, all on the same axes.

const PLOT = { width: 300, height: 150, left: 46, right: 16, top: 10, bottom: 22 };

function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) node.setAttribute(name, attributes[name]);
  node.append(...children);
  return node;
}

function plot(row, [low, high], ceiling) {
  const { width, height, left, right, top, bottom } = PLOT;
  const step = (width - left - right) / (high - low + 1);
  const x = (exponent) => left + (exponent - low + 0.5) * step;
  const y = (value) => height - bottom - (Math.min(value, ceiling) / ceiling) * (height - top - bottom);
  const parts = [];
  for (const value of [0, 0.5, 1]) {
    const kind = value === 1 ? "bound" : "rule";
    parts.push(
      svg("line", { class: kind, x1: left, x2: width - right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, value === 1 ? "bound" : share(value)),
    );
  }
  const spacing = 2 ** Math.max(0, Math.ceil(Math.log2((high - low) / 5)));
  for (let exponent = Math.ceil(low / spacing) * spacing; exponent <= high; exponent += spacing) {
    const power = svg("tspan", { dy: -4, class: "power" }, String(exponent));
    parts.push(svg("text", { x: x(exponent), y: height - 4, "text-anchor": "middle" }, "2", power));
  }
  // A bar of no error keeps a little height, so that it differs from a magnitude that was not tried.
  const bars = (points) => points.map(([at, value]) => `M${x(at)} ${y(0) + 1}V${y(value) - 0.5}`).join("");
  const thickness = Math.min(Math.max(step * 0.8, 1), 10);
  parts.push(
    svg("path", { class: "within", "stroke-width": thickness, d: bars(row.curve.filter(([, v]) => v <= 1)) }),
    svg("path", { class: "beyond", "stroke-width": thickness, d: bars(row.curve.filter(([, v]) => v > 1)) }),
  );
  const [at, peak] = row.curve.reduce((a, b) => (b[1] > a[1] ? b : a));
  const label = `${columnName(row)}: the error peaks at ${share(peak)} of the bound, near 2 to the power ${at}`;
  return h(
    "figure",
    {},
    h("figcaption", {}, h("a", { href: cellAddress(row) }, columnName(row)), h("span", {}, `peak ${share(peak)}`)),
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, ...parts),
  );
}

// The chosen cell's plot comes first, then those of the same operator and dtype elsewhere.
function plots(chosen) {
  const peers = operators
    .get(chosen.op)
    .rows.filter((row) => row.dtype === chosen.dtype && row.curve.length)
    .sort((a, b) => (b.id === chosen.id) - (a.id === chosen.id));
  if (!peers.length) return null;
  const points = peers.flatMap((row) => row.curve);
  const range = [Math.min, Math.max].map((pick) => points.reduce((a, [b]) => pick(a, b), points[0][0]));
  const ceiling = points.some(([, value]) => value > 1) ? 1.5 : 1;
  const cut = ceiling > 1 ? " Bars are cut off at 150%." : "";
  return h(
    "section",
    {},
    h("h3", {}, `Error against input magnitude, ${chosen.dtype}`),
    h("p", { class: "quiet" }, `The worst error at each power of two of |x|, as a share of its bound.${cut}`),
    h("div", { class: "plots" }, peers.map((row) => plot(row, range, ceiling))),
  );
}
