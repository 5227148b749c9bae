// An artifact's card. It is unpacked and drawn when it is first opened.

const GOLDEN = {
  drifted: `Drift from the ${against}`, tolerated: "Tolerated drift", updated: "Accepted drift", created: "The golden was written",
  missing: "No golden", orphan: "No artifact", unused: "No artifact",
  refused: "The golden was not used", pruned: "The golden was deleted",
};
const DRAW = {
  table: ({ columns, rows }) => tableOf(columns, rows),
  register: registerOf, bars: barsOf, heatmap: heatmapOf, lanes: lanesOf, memory: memoryOf, usage: usageOf,
};

const message = (head, [first, ...rest], ...more) => el("div", { class: "finding" },
  el("p", {}, head, " ", first), rest.length > 0 && paged(rest, 6, (text) => el("pre", {}, text)), more);
const headword = (text) => el("code", { class: "headword" }, text);

function findingOf({ severity, rule, where, line: lineNumber, lines, cure }, link) {
  const place = [where, lineNumber && `line ${lineNumber}`].filter(Boolean).join(", ");
  return message([badge(severity), " ", headword(rule)], lines, el("p", { class: "faint" }, place && `At ${place}. `, withCode(cure), " ", link));
}
const changeOf = ({ change, effect, tolerated, lines }, ...more) =>
  message([effectBadge(effect), " ", headword(change), tolerated && " (tolerated)"], lines, more);

function goldenOf({ status, problem, facts, changes }, toMap) {
  const withLink = (change) => {
    const link = toMap(topicOf(change.change, change.effect));
    return changeOf(change, link && el("p", { class: "faint" }, link));
  };
  return [
    el("h3", {}, GOLDEN[status]),
    problem && el("p", {}, withCode(capital(problem)), "."),
    paged(changes, 8, withLink),
    facts.length > 0 && tableOf(["Fact", capital(against), "This build", "Change"], facts),
  ];
}

// Through `card`, figures learn of the findings and changes, and offer what the page can ask of
// them: a map for each topic, and a finder for each register.
async function fill(artifact) {
  const { path, facts, findings, omitted, leftOut, golden } = await unpacked(artifact.card);
  const figures = await Promise.all(artifact.figures.map((figure) => (figure.type === "packed" ? unpacked(figure.figures) : figure)));
  const card = { findings, spots: golden?.spots ?? [], maps: new Map(), finders: [], remember: (topic) => remember(artifact, topic) };
  const drawn = figures.flat().map((figure) =>
    el("figure", {}, el("figcaption", {}, figure.title), note(figure.note), DRAW[figure.type](figure, card)));
  const toMap = (topic) => card.maps.has(topic) && el("a", { href: hashOf(artifact, topic) }, "Show on the map");
  const ordinal = (finding) => findings.filter(({ rule }) => rule === finding.rule).indexOf(finding) + 1;
  filled(artifact.entry, {}, [el("div", { class: "body" },
    artifact.kind && el("p", { class: "faint" }, el("code", {}, path), leftOut && ` · ${leftOut}`),
    paged(findings, 4, (finding) => findingOf(finding, toMap(topicOf(finding.rule, ordinal(finding))))),
    golden && goldenOf(golden, toMap),
    omitted > 0 && note(`${number(omitted)} more are left out. \`ipuart check -v\` and \`ipuart diff -v\` show all.`),
    el("dl", {}, Object.entries(facts).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value)))),
    drawn)]);
  return card;
}

function entryOf(artifact) {
  const { status, goldenStatus, effect, name, kind } = artifact;
  const toggle = () => artifact.entry.open && open(artifact).then(() => showSought(artifact, { scrolls: true }));
  artifact.entry ??= el("details", { class: `card ${status}`, toggle },
    el("summary", { click: () => noteToggle(artifact) }, el("span", { class: "row" },
      badge(status), goldenStatus && goldenStatus !== status && badge(goldenStatus), el("span", { class: "name" }, name),
      effect && effect !== "neutral" && effectBadge(effect), el("span", { class: "faint" }, kind))));
  return artifact.entry;
}

function open(artifact) {
  entryOf(artifact).open = true;
  return (artifact.filling ??= fill(artifact));
}
