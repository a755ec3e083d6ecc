version: 1
schedule: medium-12.rung
task: mnist_medium
band: 12%
seeds: 20270201..20270212
authors: [the rung project]
description: >
  Linear discriminant analysis of 28 pixels, stood upright.

  It learns from 800 of the 10,000 training images.

  Settings were chosen on pilot draws. On the further pilot seeds 2000..2100 the mean is 88.59%, with a standard
  deviation of 0.42 points; the band plus three standard errors of an 11-draw mean is 88.38%.

  Test results on the seeds below were looked at once, after the entry was frozen. Later runs repeat that result.

  With every tape word fetched, as the published scorer would count, the energy is 0.029 mJ.
