// The lanes that say when a device computes, communicates, or is free.
import { clipped, gapsIn, lengthOf, unionOf } from "./intervals.js";
import { addSpan, newLane } from "./lanes.js";

// With less than this share of the summary's computing time, a step's kernels are not all here.
const COMPLETE_SHARE = 0.95;

/** @param {Lane} lane @param {string} kind @param {Step} step @param {number[]} percentages */
function addSlices(lane, kind, step, percentages) {
  const edge = (/** @type {number} */ index) => step.start + Math.round((index * lengthOf(step)) / percentages.length);

  percentages.forEach((percentage, index) => {
    if (percentage === 0) return;
    const span = addSpan(lane, { start: edge(index), end: edge(index + 1) }, kind, `${lane.name}, ${percentage}%`);
    span.fill = percentage / 100;
  });
}

/** @param {Lane} lane @param {string} kind @param {Interval[]} intervals */
function addIntervals(lane, kind, intervals) {
  for (const interval of intervals) addSpan(lane, interval, kind, lane.name);
}

/**
 * Whether kernels are missing from a step, though the timeline does not say so.
 * @param {Step} step @param {Interval[]} computing
 */
function isThinned(step, computing) {
  const held = computing.reduce((sum, part) => sum + lengthOf(part), 0);
  return held < COMPLETE_SHARE * (step.computingTime ?? 0);
}

/**
 * None for a rank with no kernels.
 * @param {Rank} rank
 */
export function overlapLanes(rank) {
  const work = rank.lanes.filter((lane) => lane.sort === "device" || lane.sort === "comm").flatMap((lane) => lane.spans);
  const computing = unionOf(work.filter((span) => span.kind === "compute"));
  const communication = unionOf(work.filter((span) => span.kind === "comm"));
  const busy = communication.length > 0 ? unionOf([...computing, ...communication]) : computing;
  if (computing.length === 0) return [];

  const computingLane = newLane(rank, "overlap", "computing", "Computing");
  const communicationLane = newLane(rank, "overlap", "communication", "Communication");
  const freeLane = newLane(rank, "overlap", "free", "Free");

  for (const step of rank.steps) {
    addIntervals(communicationLane, "comm", clipped(communication, step));

    if (step.computing && step.busy) {
      addSlices(computingLane, "compute", step, step.computing);
      addSlices(freeLane, "idle", step, step.busy.map((percentage) => 100 - percentage));
    } else if (!isThinned(step, clipped(computing, step))) {
      addIntervals(computingLane, "compute", clipped(computing, step));
      addIntervals(freeLane, "idle", gapsIn(busy, step));
    }
  }
  return [computingLane, communicationLane, freeLane].filter((lane) => lane.spans.length > 0);
}
