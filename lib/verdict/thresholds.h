/* Every threshold of the verdict, with its reason. A "share" is of the job's mean step. */
#ifndef VERDICT_THRESHOLDS_H
#define VERDICT_THRESHOLDS_H

/* What is worth a finding */

/* "Nothing holds the job back" would be wrong beside a possible gain of this share. */
#define MAX_GAIN_IN_ALL_CLEAR 0.10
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
enum { MIN_STEPS_FOR_TIERS = 3 };
/* Clearly slow steps are a pattern from this number and this part of all steps on. */
enum { MIN_REPEATS = 3 };
#define MIN_PART_OF_STEPS 0.25
/* A rank that is behind in this part of the steps is steadily slow, however much those vary. */
#define STEADY_PART_OF_STEPS 0.8
/* A single step is a stall, and gets a note, at this many times the threshold of a slow step. */
#define STALL_FACTOR 1.5
enum { MAX_STALL_NOTES = 20 };

/* What healthy ranks differ by. A device has its work to itself. A CPU shares caches and sibling threads, so
 * the same operators take up to 30% longer, and the scheduler costs a few percent of a step now and then. A
 * rank that shares its core takes nearly twice as long. */
#define SLOWER_ON_DEVICE 1.0
#define SLOWER_ON_CPU 1.4
#define MIN_EXCESS_ON_DEVICE SMALLEST_SHARE
#define MIN_EXCESS_ON_CPU 0.08
/* A cause must have this part of that excess by itself, since a small fault may show in more than one way. */
#define EXPLAINED_PART_OF_EXCESS 0.75
/* A rank that is this much slower, but not beyond those, gets a note. */
#define NOTABLY_SLOWER 1.2
/* A machine is too busy to measure on if the quartiles of the same work differ by more than healthy ranks do.
 */
#define UNSTEADY_SPREAD SLOWER_ON_CPU

/* Lines */

/* Two slow steps are a recurring fault if the same line takes their time. */
enum { MIN_REPEATS_AT_LINE = 2 };
/* A line is to blame if it has this part of the excess, and takes so many times as long as on the peers. A
 * thread that is put off its core loses time too, but at the line where it spends most time anyway. */
#define LINE_PART_OF_EXCESS 0.5
/* Where the profile names no line or operator for most of the time, one with less than this part of that time
 * is not where it goes. */
#define MIN_PART_OF_NAMELESS 0.1
#define LINE_TIMES_PEERS 3.0
/* A frame is a rank's own if its peers spend no more than this part of its time there. They may enter it only
 * to see that they have nothing to do. */
#define MAX_PEERS_PART_OF_OWN_FRAME 0.05
/* A thread is to blame if it runs Python for this share of the step. It then holds the GIL at most turns. */
#define BUSY_THREAD_SHARE 0.25

/* Computing */

/* More kernels or larger inputs than this many times the peers' are more work. */
#define MORE_WORK 1.01
/* A core clock this much lower explains slow kernels, if it accounts for this part of their excess. */
#define LOWER_CLOCK 0.02
#define CLOCK_PART_OF_EXCESS 0.4

/* Idling */

/* A rank that idles this many times as long as its peers, in every step, is slow. */
#define IDLES_TIMES_PEERS 1.4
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

/* A copy of this size takes longer than starting it does, so its bandwidth means something. */
#define MIN_BYTES_OF_LARGE_COPY 1e6
/* A job runs in graphs if they launch this part of its computing. */
#define MIN_PART_IN_GRAPHS 0.5
/* A few launches with no kernel, such as those of an empty tensor, hide nothing. */
#define MAX_LOST_PART_OF_KERNELS 0.01

/* What recording stacks adds to a step for each Python call, in nanoseconds. Training a small MLP and a small
 * transformer with and without with_stack gave 800 and 2,500, with PyTorch 2.10 on a virtual machine. */
#define PROFILER_COST_OF_CALL 2000.0

/* Communication */

/* Communication that a step repeats needlessly is a finding from this share on. */
#define REPEATED_TRANSFER_SHARE 0.10
/* So many calls a step from one line are too many, if they are smaller than this on average. Starting such a
 * call takes longer than moving its bytes does. */
enum { MANY_CALLS = 16 };
#define MAX_BYTES_OF_SMALL_CALL 256e3
/* From this size on, a collective is bound by its links and not by latency, so its bandwidth can be judged.
 */
#define MIN_BYTES_OF_LARGE_CALL 16e6
/* Large calls of one group differ in bus bandwidth by less than this factor, whatever their operation. */
#define SLOWER_CALLS 2.0
/* In GB/s. PCIe 3.0 x16 and a network of 100 Gb/s both carry about 12; TCP sockets reach less than this. */
#define MIN_DEVICE_BUS_BANDWIDTH 5.0

/* Turns */

/* A straggler rotates if more than this part of the steps has one, and so many ranks take a turn. */
#define ROTATING_PART_OF_STEPS 0.5
enum { MIN_TAKING_TURNS = 3 };
/* A rank that is late in this part of those steps does not take turns. It is slow. */
#define REGULAR_PART_OF_STEPS 0.85
/* Where no shapes show that the work differs, a turn must cost this share. Kernels' own noise stays below it,
 * and a CPU's has no such bound. */
#define MIN_TURN_ON_DEVICE 0.06
#define MIN_TURN_ON_CPU INFINITY
/* Inputs explain the turns if this part of them come with larger ones. */
#define TURNS_WITH_LARGER_INPUTS 0.7

/* Links */

/* Comparable transfers on healthy links differ by about a tenth. */
#define SLOWER_LINK 1.2
enum { MIN_TRANSFERS = 2 };

/* Servers */

/* A step ran without its graph if graphs launched less than this part of its computing, as for sampling. */
#define MAX_PART_IN_MISSED_GRAPH 0.1
/* A cost that would round to 0% of a phase is not listed. */
#define MIN_SHARE_TO_MENTION 0.005
/* Among thousands of steps, noise alone makes some a few percent longer. The longest stalls tell enough. */
#define MIN_STALL_SHARE_OF_SERVER 0.25
enum { MAX_STALL_NOTES_OF_PHASE = 2 };

/* Memory */

/* The first steps also make the gradients and the optimizer's state, so that two prove nothing. */
enum { MIN_GROWING_STEPS = 3 };
/* Of the peak, in each step. Slower growth, such as a list of losses, takes over ten thousand steps to double
 * it. */
#define MIN_GROWTH 0.0001
/* From here on, a longer batch or fragmentation can end the job. */
#define NEARLY_FULL 0.95
/* Ranks of one stage differ by a few percent, with their batches and the padding of their shards. */
#define OUTSTANDING_PEAK 1.1
/* Less than this is lost in the allocator's own rounding: it takes memory in pieces of 20 MiB. */
#define MIN_OUTSTANDING_BYTES 20e6

/* Effort */

/* So many steps of so many pairs of ranks give the noise well enough. */
enum { MAX_STEPS_FOR_NOISE = 64, MAX_PAIRS_FOR_NOISE = 128 };
/* Each suspect's cost takes a replay. Beyond this number, it is scaled from the nearest one's. */
enum { MAX_REPLAYED_SUSPECTS = 24 };
/* Fixes beyond this number share the last place in the plan. */
enum { MAX_FIXES = 10 };
/* More graphs of what a named rank does than this would not be read. */
enum { MAX_DIFFERENCE_GRAPHS = 3 };

#endif
