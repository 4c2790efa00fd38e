// From the page's data to ranks, lanes and spans.
import { formatSize } from "./format.js";
import { earlierThenLonger, firstWhere, hullOf } from "./intervals.js";
import { addSpan, newLane } from "./lanes.js";
import { overlapLanes } from "./overlap.js";
import { readPath } from "./path_lane.js";

// How many numbers the data has for each.
const LOOK_NUMBERS = 7;
const MEMBER_NUMBERS = 4;

const LANE_PREFIXES = { device: "", comm: "", plane: "", python: "Python", library: "Libraries", host: "Operators", other: "" };

/** @param {SceneData} data @param {Lane} lane @param {any[]} numbers */
function readSpans({ kinds, classes, looks, texts }, lane, numbers) {
  const onDevice = lane.sort === "device" || lane.sort === "comm";
  let start = 0;
  let next = 0;

  while (next < numbers.length) {
    start += numbers[next++];
    const end = start + numbers[next++];
    const look = numbers[next++] * LOOK_NUMBERS;

    const span = addSpan(lane, { start, end }, kinds[looks[look]], texts[looks[look + 2]]);
    span.workClass = classes[looks[look + 1]];
    span.shapes = texts[looks[look + 3]];
    span.family = texts[looks[look + 4]] || span.name;
    span.op = texts[looks[look + 5]];
    span.site = texts[looks[look + 6]];

    const sinceLaunch = onDevice ? numbers[next++] : null;
    if (sinceLaunch !== null) {
      span.launch = start - sinceLaunch;
      span.issue = span.launch - numbers[next++];
    }
  }
  lane.spans.sort(earlierThenLonger);
}

/** @param {Lane[]} lanes @param {Lane["sort"]} sort */
function lanesByName(lanes, sort) {
  return lanes.filter((lane) => lane.sort === sort).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

/**
 * Thread by thread, in the order in which they begin, each with Python above its operators.
 * @param {Lane[]} lanes
 */
function hostLanes(lanes) {
  const ofHost = ["python", "library", "host"].flatMap((sort) => lanes.filter((lane) => lane.sort === sort));
  const byStart = [...ofHost].sort((a, b) => a.spans[0].start - b.spans[0].start);
  const threads = [...new Set(byStart.map((lane) => lane.thread))];

  return threads.flatMap((thread, index) => {
    const own = ofHost.filter((lane) => lane.thread === thread);
    for (const lane of own) setKey(lane, index);
    return own;
  });
}

/**
 * Threads and streams have other numbers on each rank, so matching lanes are found by their order.
 * @param {Lane} lane @param {number} index
 */
function setKey(lane, index) {
  lane.key = `${lane.sort}${index}`;
  lane.id = `${lane.rank?.number}.${lane.key}`;
}

/** @param {Rank} rank @param {string} key @param {string} name @param {number[]} samples @param {Curve["format"]} format */
function curveLanes(rank, key, name, samples, format) {
  if (samples.length === 0) return [];

  const lane = newLane(rank, "curve", key, name);
  lane.curve = { samples, top: Math.max(...samples.filter((_, index) => index % 2 === 1), 1), format };
  return [lane];
}

/** @param {SceneData} data @param {RankData} given */
function readRank(data, given) {
  /** @type {Rank} */
  const rank = { ...given, lanes: [] };

  for (const { sort, name, thread, spans } of given.lanes) {
    const own = data.texts[name].replace(/^\d+$/, sort === "device" || sort === "comm" ? "Stream $&" : "thread $&");
    const lane = newLane(rank, sort, "", [LANE_PREFIXES[sort], own].filter(Boolean).join(", ") || sort);
    lane.thread = sort === "device" || sort === "comm" ? name : thread;
    readSpans(data, lane, spans);
    rank.lanes.push(lane);
  }

  const sorts = /** @type {const} */ (["device", "comm", "plane", "other"]);
  const [device, comm, planes, others] = sorts.map((sort) => lanesByName(rank.lanes, sort));
  for (const lanes of [device, comm, planes, others]) lanes.forEach(setKey);

  rank.lanes = [
    ...overlapLanes(rank),
    ...device,
    ...comm,
    ...curveLanes(rank, "frequency", "Core frequency", given.frequency, (mhz) => `${mhz} MHz`),
    ...curveLanes(rank, "allocated", "Memory, allocated", given.allocated, formatSize),
    ...curveLanes(rank, "reserved", "Memory, reserved", given.reserved, formatSize),
    ...hostLanes(rank.lanes),
    ...planes,
    ...others,
  ];
  return rank;
}

/**
 * The span of these lanes that has just this time, or null. A name tells it from a caller with the same time.
 * @param {Lane[]} lanes @param {Interval} time @param {string} [name]
 */
export function spanWithTime(lanes, time, name) {
  for (const { spans } of lanes) {
    let index = firstWhere(spans.length, (index) => earlierThenLonger(spans[index], time) >= 0);
    for (; index < spans.length && earlierThenLonger(spans[index], time) === 0; index++)
      if (name === undefined || spans[index].name === name) return spans[index];
  }
  return null;
}

/** @param {Map<number, Rank>} ranks @param {CollectiveData} given */
function linkCollective(ranks, { awaited, size, members }) {
  /** @type {Collective} */
  const collective = { awaited, size, members: [] };

  for (let i = 0; i < members.length; i += MEMBER_NUMBERS) {
    const [rank, start, length, wait] = members.slice(i, i + MEMBER_NUMBERS);
    const time = { start, end: start + length };
    const lanes = ranks.get(rank)?.lanes.filter((lane) => lane.sort === "comm") ?? [];
    const member = { ...time, rank, wait, collective, span: spanWithTime(lanes, time) };

    if (member.span) member.span.member = member;
    collective.members.push(member);
  }
}

/** @param {SceneData} data @returns {Scene} */
export function readScene(data) {
  const all = data.ranks.map((given) => readRank(data, given)).sort((a, b) => a.number - b.number);
  const ranks = new Map(all.map((rank) => [rank.number, rank]));
  for (const collective of data.collectives) linkCollective(ranks, collective);

  const path = readPath(data, ranks);
  const lanes = [...(path ? [path] : []), ...all.flatMap((rank) => rank.lanes)];
  const steps = all.flatMap((rank) => rank.steps);

  return {
    ranks,
    lanes: new Map(lanes.map((lane) => [lane.id, lane])),
    path,
    texts: data.texts,
    steps: [...new Set(steps.flatMap((step) => step.number ?? []))].sort((a, b) => a - b),
    extent: hullOf([...steps, ...lanes.map((lane) => hullOf(lane.spans))]),
    firstStep: data.firstStep,
    firstRanks: data.firstRanks,
  };
}
