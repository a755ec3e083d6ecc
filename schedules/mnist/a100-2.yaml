version: 1
schedule: a100-2.rung
task: mnist_a100
band: 3.4%
authors: [the rung project]
description: >
  Kernel ridge regression in a learned metric, on the 6,000 examples that a cheaper learner finds hardest.

  Settings were chosen on pilot draws. The entry was frozen before any result on the default seeds was seen.
