// From the page's data to ranks, lanes and spans.
import { formatSize } from "./format.js";
import { earlierThenLonger, firstWhere, hullOf } from "./intervals.js";
import { addSpan, newLane } from "./lanes.js";
import { overlapLanes } from "./overlap.js";

// How many numbers the data has for each.
const LOOK_NUMBERS = 6;
const MEMBER_NUMBERS = 4;
const PATH_PIECE_NUMBERS = 8;

const LANE_PREFIXES = { device: "", comm: "", plane: "", python: "Python", library: "Libraries", host: "Operators", other: "" };

/** @param {SceneData} data @param {Lane} lane @param {any[]} numbers */
function readSpans({ kinds, looks, texts }, lane, numbers) {
  const onDevice = lane.sort === "device" || lane.sort === "comm";
  let start = 0;
  let next = 0;

  while (next < numbers.length) {
    start += numbers[next++];
    const end = start + numbers[next++];
    const look = numbers[next++] * LOOK_NUMBERS;

    const span = addSpan(lane, { start, end }, kinds[looks[look]], texts[looks[look + 1]]);
    span.shapes = texts[looks[look + 2]];
    span.family = texts[looks[look + 3]] || span.name;
    span.op = texts[looks[look + 4]];
    span.site = texts[looks[look + 5]];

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
    lane.thread = thread;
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
 * The span of these lanes that has just this time, or null.
 * @param {Lane[]} lanes @param {Interval} time
 */
export function spanWithTime(lanes, time) {
  for (const { spans } of lanes) {
    const span = spans[firstWhere(spans.length, (index) => earlierThenLonger(spans[index], time) >= 0)];
    if (span && earlierThenLonger(span, time) === 0) return span;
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

/** @param {SceneData} data @returns {Map<number, any[][]>} the pieces' numbers, by step */
function pathsByStep({ path }) {
  const steps = new Map();
  for (let i = 0; i < path.length; i += PATH_PIECE_NUMBERS) {
    if (!steps.has(path[i])) steps.set(path[i], []);
    steps.get(path[i]).push(path.slice(i + 1, i + PATH_PIECE_NUMBERS));
  }
  return steps;
}

/**
 * Where the path of a step starts, going back from its first piece on a held rank; or null.
 * @param {any[][]} pieces
 */
function pathStart(pieces) {
  let before = 0;
  for (const [, start, length] of pieces) {
    if (start !== null) return start - before;
    before += length;
  }
  return null;
}

/**
 * Gives each rank a lane with its pieces of the critical path.
 * @param {SceneData} data @param {Map<number, Rank>} ranks
 * @returns {Lane | null} the lane with all pieces, also those of ranks that are not held
 */
function readPath(data, ranks) {
  const whole = newLane(null, "path", "path", "Critical path");
  const parts = new Map([...ranks.values()].map((rank) => [rank.number, newLane(rank, "path", "path", "On the critical path")]));

  for (const pieces of pathsByStep(data).values()) {
    let now = pathStart(pieces);
    if (now === null) continue;

    for (const [rank, start, length, ...words] of pieces) {
      const [kind, name, op, site] = words.map((/** @type {number} */ text) => data.texts[text]);
      /** @type {Interval} */
      const time = { start: start ?? now, end: (start ?? now) + length };
      now = time.end;

      for (const lane of [whole, parts.get(rank)])
        if (lane) Object.assign(addSpan(lane, time, kind, name), { op, site, pathRank: rank });
    }
  }

  for (const lane of [whole, ...parts.values()]) {
    lane.spans.sort(earlierThenLonger);
    if (lane.spans.length > 0 && ranks.size > 1) lane.rank?.lanes.unshift(lane);
  }
  return whole.spans.length > 0 ? whole : null;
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
    steps: [...new Set(steps.flatMap((step) => step.number ?? []))].sort((a, b) => a - b),
    extent: hullOf([...steps, ...lanes.map((lane) => hullOf(lane.spans))]),
    firstStep: data.firstStep,
    firstRanks: data.firstRanks,
  };
}
