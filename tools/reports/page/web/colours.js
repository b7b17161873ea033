// One thing has one colour throughout a page.

const INK = "#1d2733";
const MUTED = "#5f6c7b";
const GRID = "#e9edf1";
const GREY = "#aab4c0";
const BLUE = "#2f6db3";
const ORANGE = "#d98a2b";
const PALETTE = [BLUE, ORANGE, "#3a9d8f", "#c8553d", "#7d62b0", "#7fa843", "#c86b98", "#57a9d6", "#94704f", "#c7b136"];

const ACTIVITY_COLOURS = {
  running: BLUE,
  waiting_for_sms: "#c8553d",
  switched_out: "#7d62b0",
  queue: ORANGE,
  launch: "#57a9d6",
  copy: "#3a9d8f",
  host: GREY,
};

// Memory is warm, arithmetic cool, and waiting for other warps violet.
const STALL_COLOURS = {
  long_scoreboard: "#c8553d",
  short_scoreboard: ORANGE,
  global_queue: "#8f3527",
  shared_queue: "#e6bd6a",
  constant_miss: "#94704f",
  wait: "#57a9d6",
  pipe_busy: BLUE,
  warpgroup_mma: "#3a9d8f",
  branch: "#7fa843",
  instruction_fetch: "#c7b136",
  barrier: "#7d62b0",
  fence: "#c86b98",
  sleep: MUTED,
  not_selected: GREY,
};

const BOUND_COLOURS = {
  DRAM: "#c8553d",
  L2: ORANGE,
  "L2 link": "#94704f",
  crossbar: "#c7b136",
  "L1/shared": "#c86b98",
  issue: "#7fa843",
  tensor: "#1f4a7c",
  "power limit": "#3f8f8a",
  latency: "#7d62b0",
  launch: ACTIVITY_COLOURS.launch,
  links: "#8f3527",
  copy: ACTIVITY_COLOURS.copy,
  host: ACTIVITY_COLOURS.host,
};

function seriesColour(index) {
  return PALETTE[index % PALETTE.length];
}

function boundColour(bound) {
  return BOUND_COLOURS[bound] ?? BLUE;
}

function faded(colour, opacity) {
  return (
    colour +
    Math.round(255 * opacity)
      .toString(16)
      .padStart(2, "0")
  );
}
