version: 1
schedule: medium-5.rung
task: mnist_medium
band: 5%
seeds: 20270201..20270212
authors: [the rung project]
description: >
  Edge features of the digit stood upright, and a linear classifier.

  It learns from 4,000 of the 10,000 training images.

  Settings were chosen on pilot draws. On the further pilot seeds 2000..2100 the mean is 95.30%, with a standard
  deviation of 0.21 points; the band plus three standard errors of an 11-draw mean is 95.19%.

  Test results on the seeds below were looked at once, after the entry was frozen. Later runs repeat that result.

  With every tape word fetched, as the published scorer would count, the energy is 0.042 mJ.
