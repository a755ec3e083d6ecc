version: 1
schedule: a100-1.rung
task: mnist_a100
band: 5.4%
authors: [the rung project]
description: >
  A learned metric, quadratic features on 384 class centres, and ridge regression.

  Settings were chosen on pilot draws. The entry was frozen before any result on the default seeds was seen.
