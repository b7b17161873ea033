// What bounds a run, in a sentence and in a bar.

const BOUND_NAMES = {
  DRAM: "DRAM bandwidth",
  L2: "L2 bandwidth",
  "L2 link": "the link between L2 partitions",
  crossbar: "the crossbar",
  "L1/shared": "L1 and shared memory",
  issue: "instruction issue",
  tensor: "the tensor cores",
  "tensor operands": "the tensor cores' operands",
  "power limit": "the power limit",
  latency: "latency",
  launch: "launch overhead",
  copy: "data transfers",
  host: "the host",
  links: "the links",
};

function boundName(bound) {
  return BOUND_NAMES[bound] ?? `the ${bound.startsWith("fp") || bound === "sfu" ? bound.toUpperCase() : bound} pipes`;
}

/** [bound, share] pairs, largest first: of the whole run where that is known, else of the time in kernels. */
function boundShares(run) {
  const total = run.spent ? sum(Object.values(run.spent)) : 0;
  const shares = total > 0 ? { host: run.spent.host / total, copy: run.spent.copy / total } : {};
  const inKernels = sum(Object.values(run.bounds));
  const onGpu = 1 - sum(Object.values(shares));
  // Kernels that overlap divide the GPU's time in proportion, and the gaps between kernels are launch overhead.
  const covered = total > 0 ? Math.min(onGpu, inKernels / total) : 1;
  for (const [bound, ns] of Object.entries(run.bounds)) shares[bound] = (covered * ns) / inKernels;
  shares.launch = (shares.launch ?? 0) + onGpu - covered;
  return largestFirst(shares);
}

/** A clause on the longest kernel that has this bound. */
function kernelEvidence(run, bound) {
  const kernel = run.kernels.find((each) => each.bound === bound);
  if (!kernel) return "";
  const { name } = kernel;
  const [stall] = largestFirst(kernel.stalls);
  if (bound === "launch") return `: ${name} takes only ${timeText(kernel.duration_ns / kernel.launches)} a launch`;
  if (bound === "power limit") return `: ${name} runs at a lowered clock`;
  if (bound !== "latency") return `: ${name} reaches ${percentText(kernel.utilisation[bound])} of the peak`;
  return stall ? `: ${name} fills no unit, and ${percentText(stall[1])} of its stalls are “${spaced(stall[0])}”` : "";
}

function boundSentence(run) {
  const shares = boundShares(run);
  if (run.time_ns === 0 || shares.length === 0) return "Nothing finished on the GPU.";
  const whole = run.spent ? "the run" : `the time in kernels${"copy" in run.bounds ? " and transfers" : ""}`;
  const [bound, share] = shares[0];
  const onGpu = shares.find(([other]) => other in run.bounds);
  const opening = `${percentText(share)} of ${whole} is bound by ${boundName(bound)}`;
  if (bound in run.bounds) return `${opening}${kernelEvidence(run, bound)}.`;
  return onGpu
    ? `${opening}. In kernels the main limit is ${boundName(onGpu[0])}${kernelEvidence(run, onGpu[0])}.`
    : `${opening}.`;
}

function boundBar(run) {
  const parts = boundShares(run).map(([bound, share]) => ({
    name: `${capitalised(boundName(bound).replace(/^the /, ""))} ${percentText(share)}`,
    colour: boundColour(bound),
    share,
  }));
  return (
    parts.length > 0 && element("div", bar(parts, "div.bar.large"), legend(parts.filter((part) => part.share >= 0.005)))
  );
}
