// The top of the page: the verdict, what failed, and the changes as the terminal ranks them.

const TONE_SIGNS = { error: "✕", drift: "◆", missing: "○", unchecked: "○", ok: "✓" };
const withStatus = (...statuses) => artifacts.filter(({ status }) => statuses.includes(status));
const section = (title, ...children) => el("section", {}, el("h2", {}, title), children);

function headerOf({ subject, verdict, counts, notes, run }) {
  document.title = inert(`${verdict.text}: ipuart report${subject && ` on ${subject}`}`);
  const stated = (name, value) => value && el("span", {}, `${name} `, el("code", {}, value));
  return el("header", {},
    el("p", { class: "faint" }, "ipuart report", subject && [" on ", el("code", {}, subject)]),
    el("h1", { class: verdict.tone, tabindex: -1 }, `${TONE_SIGNS[verdict.tone]} ${verdict.text}`),
    subject && el("p", {}, counts.join(" · ")),
    el("p", { class: "faint run" }, el("span", {}, run.time), stated("commit", run.commit), stated("command", run.command)),
    [...ageRemarks(run.time), ...notes].map((text) => el("p", { class: "remark" }, withCode(text))));
}

// An error that stops pytest before its plugins load leaves the last run's page in place.
function ageRemarks(time) {
  const hours = Math.floor((Date.now() - Date.parse(time.replace(" UTC", "Z").replace(" ", "T"))) / 3_600_000);
  const age = hours < 48 ? `${hours} ${hours === 1 ? "hour" : "hours"}` : `${Math.floor(hours / 24)} days`;
  return hours >= 1 ? [`This report is ${age} old.`] : [];
}

function testOf({ name, wasCollected, lines, details }) {
  const artifact = byAddress.get(name.match(/\[(.*)\]$/)?.[1]);
  return el("div", { class: "card error" },
    el("div", { class: "row" }, el("span", { class: "badge error" }, wasCollected ? "✕ failed" : "✕ not collected"),
      el("span", { class: "name" }, name), artifact && linkTo(artifact, null, "its artifact")),
    message(null, lines),
    details.length > 0 && el("details", {}, el("summary", { class: "faint" }, "pytest's output"), el("pre", {}, details.join("\n"))));
}

// With its first findings of this severity.
const flaggedOf = (severity, most) => (artifact) => {
  const card = el("div", { class: `card ${artifact.status}` },
    el("div", { class: "row" }, badge(artifact.status), linkTo(artifact), el("span", { class: "faint" }, artifact.kind)));
  unpacked(artifact.card).then(({ findings }) => filled(card, {},
    findings.filter((each) => each.severity === severity).slice(0, most).map(({ rule, lines }) => message(headword(rule), lines.slice(0, 3)))));
  return card;
};

function listOf(title, items, firstPage, render) {
  return items.length > 0 && section(`${title} (${number(items.length)})`, paged(items, firstPage, render));
}

const linksTo = (some, topic) => paged(some, 6, (artifact) => linkTo(artifact, topic), "links");
const groupOf = (group) => el("div", { class: `card group ${group.effect}` },
  changeOf(group, linksTo(group.artifacts.map((position) => artifacts[position]), topicOf(group.change, group.effect))));

function reviewOf({ correctness, problems, lists, facts }) {
  const plain = (lines, ...more) => lines.length > 0 && el("div", { class: "card" }, lines.map((text) => el("p", {}, withCode(text))), more);
  const unusable = artifacts.filter(({ goldenStatus }) => goldenStatus === "unusable");
  return [
    lists.map(({ title, groups }) => section(capital(title), groups.map(groupOf))),
    correctness.length + facts.length > 0 && section(`Against the ${against}${against === "golden" ? "s" : ""}`, plain(correctness), plain(facts)),
    problems.length > 0 && section("Not compared, or not recorded", plain(problems, linksTo(unusable))),
  ];
}

const overviewOf = ({ tests, review, run }) => el("div", {},
  listOf("Failed", withStatus("error"), 4, flaggedOf("error", 2)),
  listOf("Your own tests that failed", tests, 4, testOf),
  reviewOf(review),
  run.advice && el("p", { class: "advice" }, el("strong", {}, "Next: "), run.advice),
  paged(grids, 4, gridOf),
  listOf("Passed, with warnings", withStatus("warning"), 3, flaggedOf("warning", 1)));
