version: 1
schedule: medium-2.rung
task: mnist_medium
band: 2%
seeds: 20270201..20270212
authors: [the rung project]
description: >
  Edge features of the digit in a standard pose, a linear classifier, and a kernel machine for the closest calls.

  It learns from 10,000 of the 10,000 training images.

  Settings were chosen on pilot draws. On the further pilot seeds 2000..2044 the mean is 98.19%, with a standard
  deviation of 0.13 points; the band plus three standard errors of an 11-draw mean is 98.12%.

  Test results on the seeds below were looked at once, after the entry was frozen. Later runs repeat that result.

  With every tape word fetched, as the published scorer would count, the energy is 0.57 mJ.
