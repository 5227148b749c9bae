// The top of the page: the verdict, what failed, and the changes as the terminal ranks them.

import { artifactNamed, hashOfSearch, linkTo, topicOf } from "./address.js";
import { against, artifacts, unpacked } from "./data.js";
import { el, faint, filled, inert, note, paged, row, section, withCode } from "./dom.js";
import { gridOf, grids } from "./grid.js";
import { grouped, sum } from "./lists.js";
import { badge, changeOf, describeWhere, headword, message, testOf } from "./messages.js";
import { capital, counted, number } from "./words.js";

const TONE_SIGNS = { error: "✕", drift: "◆", missing: "○", unchecked: "○", ok: "✓" };
const MILLISECONDS_IN_AN_HOUR = 3_600_000;

export const withStatus = (...statuses) =>
  artifacts.filter(({ status }) => statuses.includes(status));

// An error that stops pytest before its plugins load leaves the last run's page in place.
function ageRemarks(time) {
  const written = Date.parse(time.replace(" UTC", "Z").replace(" ", "T"));
  const hours = Math.floor((Date.now() - written) / MILLISECONDS_IN_AN_HOUR);
  const age = hours < 48 ? counted(hours, "hour") : counted(Math.floor(hours / 24), "day");
  return hours >= 1 ? [`This report is ${age} old.`] : [];
}

export function headerOf({ subject, verdict, counts, notes, run }) {
  document.title = inert(`${verdict.text}: ipuart report${subject && ` on ${subject}`}`);
  const title = `ipuart ${run.version} report`;
  const stated = (name) => run[name] && el("span", {}, `${name} `, el("code", {}, run[name]));
  const remarkOf = (text) => el("p", { class: "remark" }, withCode(text));
  return el(
    "header",
    {},
    el("p", { class: "faint" }, title, subject && [" on ", el("code", {}, subject)]),
    el("h1", { class: verdict.tone }, `${TONE_SIGNS[verdict.tone]} ${verdict.text}`),
    subject && el("p", {}, counts.join(" · ")),
    el("p", { class: "faint run" }, el("span", {}, run.time), stated("commit"), stated("command")),
    paged([...ageRemarks(run.time), ...notes], 10, remarkOf),
  );
}

// Each line is a name that leads to its search, and how often it occurs.
function tallyOf(lines) {
  const lineOf = ([name, amount]) =>
    row(el("a", { class: "name", href: hashOfSearch(name) }, name), faint(amount));
  return el("div", { class: "card tally" }, lines.map(lineOf));
}

function tallyOfTests(tests) {
  const functions = [...grouped(tests, ({ name }) => name.split("[")[0])];
  functions.sort(([, a], [, b]) => b.length - a.length);
  const repeated = functions.filter(([, cases]) => cases.length > 1);
  return (
    repeated.length > 0 &&
    tallyOf(repeated.map(([name, cases]) => [name, counted(cases.length, "failure")]))
  );
}

export function failedTestsOf(tests) {
  const linkOf = (artifact, _, all) =>
    linkTo(artifact, null, all.length > 1 ? artifact.address : "its artifact");
  const linksOf = ({ files }) => files.map(artifactNamed).filter(Boolean).map(linkOf);
  const list = paged(tests, 4, (test) =>
    el("div", { class: "card failed" }, testOf(test, linksOf(test))),
  );
  const title = `Your own tests that failed (${number(tests.length)})`;
  return tests.length > 0 && section(title, tests.length > 4 && tallyOfTests(tests), list);
}

const countOfFindings = (artifact, severity) => sum(Object.values(artifact.tally[severity]));

// Shows how often each rule is broken, the commonest first. A rule leads to its artifacts.
function tallyOfRules(flagged, severity) {
  const broken = flagged.flatMap(({ tally }) => Object.entries(tally[severity]));
  const rules = [...grouped(broken, ([rule]) => rule)]
    .map(([rule, each]) => ({ rule, files: each.length, findings: sum(each.map(([, n]) => n)) }))
    .sort((a, b) => b.files - a.files || b.findings - a.findings);
  const amountOf = ({ files, findings }) =>
    `${counted(findings, severity)} in ${counted(files, "artifact")}`;
  return tallyOf(rules.map((each) => [each.rule, amountOf(each)]));
}

// Shows the first findings of an artifact, and how many more are on its card.
function excerptOf(artifact, severity, most) {
  const { status, kind } = artifact;
  const card = el(
    "div",
    { class: `card ${status}` },
    row(badge(status), linkTo(artifact), faint(kind)),
  );
  unpacked(artifact.content).then(({ findings }) => {
    const first = findings.filter((each) => each.severity === severity).slice(0, most);
    const rest = countOfFindings(artifact, severity) - first.length;
    filled(card, {}, [
      first.map((each) => message(headword(each.rule), each.lines, note(describeWhere(each)), 2)),
      rest > 0 &&
        el(
          "p",
          { class: "rest" },
          linkTo(artifact, null, `and ${counted(rest, `more ${severity}`)}`),
        ),
    ]);
  });
  return card;
}

// Lists the artifacts whose worst finding has this severity. What does not fit starts with a tally.
function flaggedOf(title, severity, firstPage, findingsOfEach) {
  const flagged = withStatus(severity);
  const isCut =
    flagged.length > firstPage ||
    flagged.some((each) => countOfFindings(each, severity) > findingsOfEach);
  const list = paged(flagged, firstPage, (each) => excerptOf(each, severity, findingsOfEach));
  return (
    flagged.length > 0 &&
    section(`${title} (${number(flagged.length)})`, isCut && tallyOfRules(flagged, severity), list)
  );
}

const linksTo = (some, topic) => paged(some, 6, (artifact) => linkTo(artifact, topic), "links");

function groupOf(group) {
  const members = group.artifacts.map((position) => artifacts[position]);
  const links = linksTo(members, topicOf(group.change, group.effect));
  return el("div", { class: `card group ${group.effect}` }, changeOf(group, links));
}

function reviewOf({ correctness, problems, lists, facts }) {
  const paragraphOf = (text) => el("p", {}, withCode(text));
  const plain = (lines, more) =>
    lines.length > 0 && el("div", { class: "card" }, lines.map(paragraphOf), more);
  const unusable = artifacts.filter(({ goldenStatus }) => goldenStatus === "unusable");
  const otherSide = against === "golden" ? "goldens" : against;
  return [
    lists.map(({ title, groups }) => section(capital(title), groups.map(groupOf))),
    correctness.length + facts.length > 0 &&
      section(`Against the ${otherSide}`, plain(correctness), plain(facts)),
    problems.length > 0 &&
      section("Not compared, or not recorded", plain(problems, linksTo(unusable))),
  ];
}

export const overviewOf = ({ tests, review, run }) =>
  el(
    "div",
    {},
    flaggedOf("Failed", "error", 4, 2),
    failedTestsOf(tests),
    reviewOf(review),
    run.advice && el("p", { class: "advice" }, el("strong", {}, "Next: "), run.advice),
    paged(grids, 4, gridOf),
    flaggedOf("Passed, with warnings", "warning", 3, 1),
  );
