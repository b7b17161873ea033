# A 3D FFT of 128³ with its all-to-all on four GPUs, captured from examples/jobs/fft.cu and launched as one graph.
machine: dgx-h100
baseline: false
tenants:
  - {name: fft, trace: ../../traces/samples/fft-128-graph.wlt, repeat: 2}
