/* Every threshold of the verdict, with its reason. A "share" is of the job's mean step. */
#ifndef VERDICT_THRESHOLDS_H
#define VERDICT_THRESHOLDS_H

/* What is worth a finding */

/* Less than this is lost among the differences between any two runs. */
#define SMALLEST_SHARE 0.03
/* A rank costs the job about its excess at most, so one with less than this need not be replayed. */
#define SMALLEST_EXCESS_SHARE 0.02
/* A device that is kept fed idles for less. */
#define HEALTHY_IDLE_SHARE 0.10
/* Some transfers cannot overlap with anything, such as those of tensor parallelism. */
#define HEALTHY_TRANSFER_SHARE 0.30
/* Every pipeline has a bubble. With eight microbatches for each stage it is about this. */
#define HEALTHY_BUBBLE_SHARE 0.10

/* Noise */

/* A step is clearly slow past so many standard deviations: one in 30,000 healthy steps is. */
#define CLEARLY_SLOW_DEVIATIONS 4.0
/* A rank's median step must be so many standard errors behind, or its tier may be chance. */
#define WORSE_TIER_ERRORS 3.0
/* The same where computing takes turns, since the turns of a few steps do not even out. */
#define WORSE_TIER_ERRORS_AMONG_TURNS 5.0
/* Of two steps, one stall would lift both quartiles. */
enum { FEWEST_STEPS_FOR_TIERS = 3 };
/* Clearly slow steps are a pattern from this number and this part of all steps on. */
enum { FEWEST_REPEATS = 3 };
#define LEAST_PART_OF_STEPS 0.25
/* A single step is a stall, and gets a note, at this many times the threshold of a slow step. */
#define STALL_FACTOR 1.5
enum { MOST_STALL_NOTES = 20 };

/* Lines */

/* Two slow steps are a habit if the same line takes their time. */
enum { FEWEST_REPEATS_AT_LINE = 2 };
/* A line is to blame if it has this part of the excess, and takes so many times as long as on the peers. A
 * thread that is put off its core loses time too, but at the line where it spends most time anyway. */
#define LINE_PART_OF_EXCESS 0.5
#define LINE_TIMES_PEERS 3.0
/* On a CPU, the scheduler alone costs a rank a few percent of a step now and then. */
#define SMALLEST_SHARE_AT_LINE_ON_HOST 0.08

/* Computing */

/* More kernels or larger inputs than this many times the peers' are more work. */
#define MORE_WORK 1.01
/* A core clock this much lower explains slow kernels, if it accounts for this part of their excess. */
#define LOWER_CLOCK 0.02
#define CLOCK_PART_OF_EXCESS 0.4
/* Healthy CPU ranks differ by up to 30% for the same operators, as they share caches and sibling threads. One
 * that shares its core takes nearly twice as long. */
#define SLOWER_ON_HOST 1.4
/* So more work is believed there only if the inputs are this much larger, and the time this much longer. */
#define MORE_WORK_ON_HOST 1.04
#define LONGER_WORK_ON_HOST 1.2
/* And either must show in this part of the steps. */
#define STEADY_PART_OF_STEPS 0.8

/* Idling */

/* Blocking calls are frequent at this many times the peers' number, or for the whole job at this number a
 * step. */
#define FREQUENT_BLOCKING 1.5
enum { FREQUENT_BLOCKING_CALLS = 8 };
/* For the whole job they must also be this many for each kernel. The host falls behind after a rarer one only
 * if it is slow. */
#define FREQUENT_BLOCKING_PART 0.05
/* Idling of which one step among several has this part is a stall. */
#define STALL_PART_OF_IDLING 0.7
/* Waiting that no finding explains is worth a note from this share on. Noise alone makes ranks wait for less.
 */
#define MUCH_WAITING_SHARE 0.25

/* Turns */

/* A straggler rotates if more than this part of the steps has one, and so many ranks take a turn. */
#define ROTATING_PART_OF_STEPS 0.5
enum { FEWEST_TAKING_TURNS = 3 };
/* A rank that is late in this part of those steps does not take turns. It is slow. */
#define REGULAR_PART_OF_STEPS 0.85
/* Where no shapes show that the work differs, a turn must cost this share. Kernels' own noise stays below it.
 */
#define SMALLEST_TURN_WITHOUT_SHAPES 0.06
/* Inputs explain the turns if this part of them come with larger ones. */
#define TURNS_WITH_LARGER_INPUTS 0.7

/* Warm-up */

/* First steps are warm-up if each is this many times as long as the longest later one, and as their median.
 */
#define WARM_UP_TIMES_LONGEST 1.3
#define WARM_UP_TIMES_MEDIAN 1.5

/* Links */

/* Like transfers on healthy links differ by about a tenth. */
#define SLOWER_LINK 1.2
enum { FEWEST_TRANSFERS = 2 };

/* Effort */

/* So many steps of so many pairs of ranks give the noise well enough. */
enum { MOST_STEPS_FOR_NOISE = 64, MOST_PAIRS_FOR_NOISE = 128 };
/* Each suspect's cost takes a replay. Beyond this number, it is scaled from the nearest one's. */
enum { MOST_REPLAYED_SUSPECTS = 24 };
/* Fixes beyond this number share the last place in the plan. */
enum { MOST_FIXES = 10 };

#endif
