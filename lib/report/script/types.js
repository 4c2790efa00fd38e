// The types that the modules share. Times are nanoseconds on the page's one clock.
//
// The build joins the modules into one script by dropping their `import` lines and the word `export`. So an
// import stands on one line, no two modules declare the same name, and only main.js does anything as it loads.

// What scene_data.c writes. Texts are indexes in `texts`, where 0 is the empty one.

/**
 * @typedef {object} SceneData
 * @property {number | null} firstStep
 * @property {number[]} firstRanks
 * @property {string[]} kinds
 * @property {string[]} classes
 * @property {RankData[]} ranks
 * @property {CollectiveData[]} collectives
 * @property {any[]} path  for each piece: step, rank, start (null on a rank that is not held), length, run, calls,
 *   an index in `classes`, and the texts kind, name, operator and line
 * @property {number[]} looks  what similar spans share. For each: indexes in `kinds` and `classes`, and the texts
 *   name, shapes, family, operator and line
 * @property {string[]} texts
 */

/**
 * @typedef {object} RankData
 * @property {number} number
 * @property {number | null} stage
 * @property {boolean} named
 * @property {number | null} peer  of a named rank: a healthy one of its stage
 * @property {boolean} aligned  collectives set its clock by that of the first rank
 * @property {string} offset  to add to a time on its own clock; too large for a number
 * @property {Step[]} steps
 * @property {LaneData[]} lanes
 * @property {number[]} frequency  each curve is pairs of a time and a value
 * @property {number[]} allocated
 * @property {number[]} reserved
 */

/**
 * @typedef {object} Step
 * @property {number | null} number
 * @property {number} start
 * @property {number} end
 * @property {number} leftOut  how many spans were too short to be held
 * @property {number} longestLeftOut
 * @property {number[]} [computing]  with kernels left out: the percentage of each slice of the step
 * @property {number[]} [busy]
 * @property {number} [computingTime]  the summary's, where it is not known whether kernels are left out
 */

/**
 * @typedef {object} LaneData
 * @property {number} name
 * @property {"device" | "comm" | "plane" | "python" | "library" | "host" | "other"} sort
 * @property {number} thread
 * @property {any[]} spans  for each: its start after that of the one before, its length, and its look. On a device
 *   also the time since its launch; and unless that is null, the time from its issue to that launch.
 */

/**
 * @typedef {object} CollectiveData
 * @property {number | null} awaited
 * @property {number | null} size
 * @property {number[]} members  for each: rank, start, length and wait
 */

// What the script makes of it.

/** @typedef {{start: number, end: number}} Interval */

/**
 * @typedef {object} Span
 * @property {Lane} lane
 * @property {number} start
 * @property {number} end
 * @property {string} kind
 * @property {string} name
 * @property {string} family  the name without the numbers that make it unique
 * @property {string} workClass  of a kernel, such as "gemm"; else empty
 * @property {string} shapes
 * @property {string} op
 * @property {string} site
 * @property {number | null} launch
 * @property {number | null} issue
 * @property {number} fill  the share of its time that it stands for: 1, but in a thinned overlap lane
 * @property {number} row  in its lane, when that is unfolded
 * @property {Member | null} member
 * @property {number | null} pathRank  of a piece of the critical path
 * @property {Span} span  itself, so that it serves as a Piece with no copy
 */

/** @typedef {Interval & {rank: number, wait: number, collective: Collective, span: Span | null}} Member */
/** @typedef {{awaited: number | null, size: number | null, members: Member[]}} Collective */

/**
 * What is drawn of a span: all of it, or in a folded lane a stretch in which it is the innermost.
 * @typedef {Interval & {span: Span}} Piece
 */

/** @typedef {{samples: number[], top: number, format: (value: number) => string}} Curve */

/**
 * @typedef {object} Lane
 * @property {string} id
 * @property {string} key  tells it from the other lanes of its rank
 * @property {Rank | null} rank
 * @property {string} name
 * @property {LaneData["sort"] | "overlap" | "path" | "curve"} sort
 * @property {number} thread  on a device, the index of the text by which a link names the stream
 * @property {Span[]} spans  by start, the longer first
 * @property {Curve | null} curve
 * @property {Piece[][] | null} rows  made when first needed, as is the next
 * @property {Piece[] | null} innermost
 */

/** @typedef {Omit<RankData, "lanes"> & {lanes: Lane[]}} Rank */

/**
 * @typedef {object} Scene
 * @property {Map<number, Rank>} ranks  in order
 * @property {Map<string, Lane>} lanes
 * @property {Lane | null} path
 * @property {string[]} texts  links name spans by their indexes in this
 * @property {number[]} steps
 * @property {Interval} extent
 * @property {number | null} firstStep
 * @property {number[]} firstRanks
 */

/** @typedef {Interval & {keys: string[]}} Box  with the keys of the lanes that it touches */
/** @typedef {{count: number, time: number}} Sum */

/**
 * A row of a box's table.
 * @typedef {object} Total
 * @property {string} name
 * @property {string} kind
 * @property {Sum[]} sums  one for each rank
 * @property {number} cutoff  spans up to this length may be left out of the page
 * @property {number} nearCutoff  how many of its spans are so short that others like them may be
 */

/**
 * What can be compared in a box.
 * @typedef {object} Scope
 * @property {Rank[]} ranks
 * @property {number[]} omittedRanks  of which the page holds no step in the box
 * @property {(number | null)[]} omittedSteps  which it holds of only some of `ranks`
 */

/**
 * The keyboard's place.
 * @typedef {object} Cursor
 * @property {Lane} lane
 * @property {number} row
 * @property {number} time  which moving up and down keeps
 * @property {Span | null} span  that it selected there
 */

/**
 * All that the user has chosen. The URL's fragment holds it.
 * @typedef {object} View
 * @property {number | null} step
 * @property {number[]} ranks
 * @property {Interval} time
 * @property {string[]} pins  the ids of lanes, as are the next
 * @property {string[]} toggled  those that are folded or unfolded against their default
 * @property {number[]} flags
 * @property {Span | null} selected
 * @property {Box | null} box
 * @property {string} groupBy  of the box's totals
 * @property {string} query
 * @property {number | null} scroll  of the lanes, in pixels; null for as far as it takes to see the selection
 */

/**
 * A heading or a lane, with its position on the canvas.
 * @typedef {object} Strip
 * @property {Lane | null} lane
 * @property {Rank | null} rank
 * @property {string} label
 * @property {Piece[][]} rows
 * @property {number} top
 * @property {number} height
 * @property {boolean} pinned
 * @property {boolean} fixed  pinned, and with room to stay in place while the others scroll
 * @property {boolean} folded
 */

/**
 * @typedef {object} Layout
 * @property {Strip[]} strips
 * @property {Map<Lane, Strip>} stripOf
 * @property {number} width
 * @property {number} height
 * @property {number} left  where the labels end
 * @property {number} fixed  where the ruler and the fixed lanes end
 * @property {number} total  the height of all
 */

/**
 * @typedef {object} Viewer
 * @property {Scene} scene
 * @property {View} view
 * @property {Layout} layout
 * @property {Set<Span>} matches  of the search, in time order
 * @property {Cursor | null} cursor  read it through cursorOf()
 * @property {number | null} pointer  its x, while it is over the canvas
 * @property {string} message  why the last request could not be met
 * @property {() => void} changed  call it after any change of the view
 */

/** @typedef {number[]} Rgb  red, green and blue, from 0 to 255 */
/** @typedef {{css: Record<string, string>, rgb: Record<string, Rgb>}} Palette  by the names of page.css */

/**
 * @typedef {object} Drawing
 * @property {Viewer} viewer
 * @property {CanvasRenderingContext2D} pen
 * @property {CanvasRenderingContext2D} linePen  of a canvas off the screen, one pixel high
 * @property {Palette} palette
 */
