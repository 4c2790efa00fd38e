// What the detail box says of the selected span.
import { element, onActivate } from "./dom.js";
import { formatTime } from "./format.js";
import { hullOf, lengthOf } from "./intervals.js";
import { callersOf, launchOf, originOf } from "./origin.js";
import { reveal } from "./search.js";
import { stepTime } from "./view.js";

/**
 * A text that leads to a span, if the page holds it.
 * @param {Viewer} viewer @param {string} text @param {Span | null | undefined} span
 */
function linkTo(viewer, text, span) {
  if (!span) return text;

  const link = element("u", { class: "jump", role: "link" }, text);
  onActivate(link, () => {
    reveal(viewer, span);
    viewer.changed();
  });
  return link;
}

/** @param {Span} work */
function describeDelay({ start, launch, issue }) {
  if (launch === null || issue === null) return "";

  const queued = launch > issue ? `, after ${formatTime(launch - issue)} in the host's queue` : "";
  if (start >= launch) return `${formatTime(start - launch)} before it began${queued}`;
  return `recorded ${formatTime(launch - start)} after it began, as the host's and the device's clocks differ${queued}`;
}

/** @param {Viewer} viewer @param {Span} span */
function describeTime(viewer, span) {
  const { step } = viewer.view;
  const offset = span.start - stepTime(viewer, step).start;
  const zero = step === null ? "the start" : `step ${step} began`;
  return `${formatTime(lengthOf(span))}, from ${formatTime(Math.abs(offset))} ${offset < 0 ? "before" : "after"} ${zero}`;
}

/** @param {Viewer} viewer @param {Span} span */
function spanFacts(viewer, span) {
  const origin = originOf(span).map((stop) => stop.span);
  const [op, frame] = ["op", "python"].map((kind) => origin.find((other) => other.kind === kind));

  /** @type {[string, Node | string][]} */
  const facts = [
    ["Time", describeTime(viewer, span)],
    ["Where", `rank ${span.lane.rank?.number ?? span.pathRank} · ${span.lane.name} · ${span.kind}`],
    ["Operator", span.op && linkTo(viewer, span.op, op)],
    ["Line", span.site && linkTo(viewer, span.site, frame)],
    ["Launched", linkTo(viewer, describeDelay(span), launchOf(span))],
    ["Shapes", span.shapes],
  ];
  for (const caller of callersOf(span)) facts.push(["Called in", linkTo(viewer, caller.name, caller)]);

  const given = facts.filter(([, value]) => value);
  return element("dl", {}, ...given.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
}

/** @param {Viewer} viewer @param {Member} member @param {Interval} hull */
function memberBar(viewer, member, hull) {
  const transfer = lengthOf(member) - member.wait;
  const piece = (/** @type {string} */ style, /** @type {number} */ time) =>
    element("i", { class: style, style: `width: ${(100 * time) / lengthOf(hull)}%` });

  return element(
    "div",
    { class: "bar" },
    element("span", {}, linkTo(viewer, `rank ${member.rank}`, member.span)),
    element("span", { class: "track" }, piece("blank", member.start - hull.start), piece("wait", member.wait), piece("comm", transfer)),
    element("span", {}, `waiting ${formatTime(member.wait)}, transfer ${formatTime(transfer)}`),
  );
}

/** @param {Viewer} viewer @param {Collective} collective */
function collectiveFacts(viewer, { members, size, awaited }) {
  if (members.length === 1 && members[0].wait === 0)
    return element("p", {}, "The page holds no other member, so its waiting cannot be told from its transfer.");

  let heading = size === members.length ? `All ${size} members.` : `The ${members.length} members that the page holds`;
  if (size !== members.length) heading += size === null ? "." : `, of ${size}.`;
  if (awaited !== null) heading += ` The longest wait was for rank ${awaited}.`;

  const hull = hullOf(members);
  return element("div", { id: "members" }, element("p", {}, heading), ...members.map((member) => memberBar(viewer, member, hull)));
}

/** @param {Viewer} viewer @param {Span} span */
export function spanDetail(viewer, span) {
  const columns = element("div", { class: "columns" }, spanFacts(viewer, span));
  if (span.member) columns.append(collectiveFacts(viewer, span.member.collective));
  return [element("p", {}, element("b", {}, span.name)), columns];
}
