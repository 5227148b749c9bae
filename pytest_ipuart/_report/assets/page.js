// The page: what failed and drifted, the grids, then each artifact.

const STATUS = { error: "✕ error", drift: "◆ drift", warning: "! warning", changed: "◇ changed", ok: "✓ ok" };
const GOLDEN = {
  drifted: "Drift from the golden", tolerated: "Tolerated drift", updated: "Accepted drift", created: "The golden was written",
  missing: "No golden", orphan: "No artifact", refused: "The golden was not used", pruned: "The golden was deleted",
};
const DRAW = {
  table: ({ columns, rows }) => tableOf(columns, rows),
  bars: barsOf, heatmap: heatmapOf, lanes: lanesOf, memory: memoryOf, usage: usageOf,
};
const report = JSON.parse(document.getElementById("data").textContent);
const { artifacts } = report;
artifacts.forEach((artifact, position) => { artifact.id = `artifact-${position}`; });

const badge = (status) => el("span", { class: `badge ${status}` }, STATUS[status]);
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? el("code", {}, part) : part));
const message = (head, [first, ...rest], ...more) =>
  el("div", { class: "finding" }, el("p", {}, head, " ", first), rest.length > 0 && el("pre", {}, rest.join("\n")), more);

function findingOf([severity, rule, where, lineNumber, lines, cure], withAdvice) {
  const place = [where, lineNumber && `line ${lineNumber}`].filter(Boolean).join(", ");
  const head = [withAdvice && [badge(severity), " "], el("code", {}, el("strong", {}, rule))];
  if (!withAdvice) return message(head, lines.slice(0, 4));
  return message(head, lines, note([place && `At ${place}. `, withCode(report.cures[cure])]));
}
const changeOf = ([name, isTolerated, lines]) =>
  message([el("code", {}, el("strong", {}, name)), isTolerated && " (tolerated)"], lines);

function bodyOf({ path, kind, facts, findings, omitted, golden, figures }) {
  return el("div", {},
    findings.map((finding) => findingOf(finding, true)),
    golden && [
      el("h3", {}, GOLDEN[golden.status]),
      (golden.status === "refused" || !golden.changes.length) && el("p", {}, golden.gist),
      golden.facts.length > 0 && tableOf(["Fact", "Golden", "This build", "Change"], golden.facts),
      golden.changes.map(changeOf),
    ],
    omitted > 0 && note([`${number(omitted)} more are left out. `, withCode("`ipuart check -v` and `ipuart diff -v` show all.")]),
    el("dl", {}, Object.entries(facts).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)))),
    figures?.map((figure) => el("figure", {}, el("figcaption", {}, figure.title), DRAW[figure.type](figure), note(figure.note))),
    kind && !figures && note(`To keep this file small, nothing is drawn here. Run: ipuart report ${path} -o one.html`));
}

function entryOf(artifact) {
  artifact.entry ??= el("details", { id: artifact.id, class: `card ${artifact.status}`, toggle: () => fill(artifact) },
    el("summary", {}, el("span", {}, badge(artifact.status), el("span", { class: "name" }, artifact.name), el("span", { class: "faint" }, artifact.kind))));
  return artifact.entry;
}
function fill(artifact) {
  if (artifact.entry.children.length === 1) artifact.entry.append(bodyOf(artifact));
}
function open(artifact) {
  entryOf(artifact).open = true;
  fill(artifact);
}

// A list that starts short, and grows at the press of a button.
function paged(items, firstPage, render) {
  const list = el("div");
  let shown = 0;
  const grow = (size) => {
    filled(list, {}, items.slice(shown, shown + size).map(render));
    shown += size;
    more.hidden = shown >= items.length;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
  };
  const more = el("button", { click: () => grow(100) });
  grow(firstPage);
  return el("div", {}, list, more);
}

function problemsOf(title, items, summarise) {
  const card = (artifact) => el("div", { class: `card ${artifact.status}` },
    el("div", { class: "row" }, badge(artifact.status), el("a", { class: "name", href: `#${artifact.id}` }, artifact.name), el("span", { class: "faint" }, artifact.kind)),
    summarise(artifact));
  return items.length > 0 && el("section", {}, el("h2", {}, `${title} (${number(items.length)})`), paged(items, 5, card));
}

function headerOf(failed, drifted) {
  const problems = [failed.length && `${number(failed.length)} failed`, drifted.length && `${number(drifted.length)} drifted`].filter(Boolean);
  const status = failed.length ? "error" : drifted.length ? "drift" : report.unchecked > 0 ? "" : "ok";
  const verdict = problems.join(", ") || (status ? "Nothing failed" : "Nothing failed among those that ran");
  document.title = `${verdict}: ipuart report on ${report.folder}`;
  return el("header", {},
    el("p", { class: "faint" }, "ipuart report on ", el("code", {}, report.folder)),
    el("h1", { class: status }, `${STATUS[status]?.[0] ?? ""} ${verdict}`),
    el("p", {}, [
      `${counted(report.checked, "artifact")} checked`, report.unchecked > 0 && `${number(report.unchecked)} not checked in this run`,
      `${counted(report.compared, "golden")} compared`, report.passedOver && `${counted(report.passedOver, "other file")} passed over`,
    ].filter(Boolean).join(" · ")),
    report.notes.map(note));
}

const withStatus = (...statuses) => artifacts.filter(({ status }) => statuses.includes(status));
const [failed, drifted] = [withStatus("error"), withStatus("drift")];
const grids = report.grids.map((grid) => ({ ...grid, cells: grid.cells.map(([position, place, value]) => ({ artifact: artifacts[position], place, value })) }));
const inGrids = new Set(grids.flatMap(({ cells }) => cells.map(({ artifact }) => artifact)));
const featured = new Set([
  ...failed.slice(0, 5), ...drifted.slice(0, 3), ...grids.map(({ cells }) => cells[0].artifact),
  ...artifacts.filter((artifact) => !inGrids.has(artifact)).slice(0, 6),
]);
const listed = [...new Set([...featured, ...artifacts])];
const list = el("div", {}, paged(listed, featured.size + 10, entryOf));
const filter = (event) => {
  const wanted = event.target.value.toLowerCase();
  list.replaceChildren(paged(listed.filter(({ name }) => name.toLowerCase().includes(wanted)), 30, entryOf));
};
featured.forEach(open);

filled(document.querySelector("main"), {}, [
  headerOf(failed, drifted),
  problemsOf("Failed", failed, ({ findings }) => findings.filter(([severity]) => severity === "error").slice(0, 2).map((finding) => findingOf(finding, false))),
  problemsOf("Drifted", drifted, ({ golden }) => [
    golden.status !== "drifted" && el("p", {}, `${GOLDEN[golden.status]}: ${golden.gist}`),
    note(golden.facts.filter((row) => row[3]).map(([fact, was, now, moved]) => `${fact} ${was} → ${now} (${moved})`).join(" · ")),
    golden.changes.slice(0, 2).map(([name, isTolerated, lines]) => changeOf([name, isTolerated, lines.slice(0, 3)])),
  ]),
  problemsOf("Passed, with remarks", withStatus("warning", "changed"), ({ findings, golden }) =>
    findings.length ? findingOf(findings[0], false) : el("p", {}, `${GOLDEN[golden.status]}: ${golden.gist}`)),
  grids.map(gridOf),
  el("section", {}, el("h2", {}, "Artifacts"), el("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter by name", input: filter }), list),
]);

function follow(hash) {
  const artifact = artifacts.find(({ id }) => `#${id}` === hash);
  if (!artifact) return;
  open(artifact);
  if (!artifact.entry.isConnected) list.prepend(artifact.entry);
  artifact.entry.scrollIntoView();
  artifact.entry.firstChild.focus({ preventScroll: true });
}
addEventListener("hashchange", () => follow(location.hash));
// A link to where we already are fires no hashchange.
addEventListener("click", (event) => event.target.hash === location.hash && follow(location.hash));
follow(location.hash);
