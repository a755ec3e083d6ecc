version: 1
schedule: medium-8.rung
task: mnist_medium
band: 8%
seeds: 20270201..20270212
authors: [the rung project]
description: >
  Edge features and a linear classifier.

  It learns from 2,400 of the 10,000 training images.

  Settings were chosen on pilot draws. On the further pilot seeds 2000..2100 the mean is 92.63%, with a standard
  deviation of 0.29 points; the band plus three standard errors of an 11-draw mean is 92.26%.

  Test results on the seeds below were looked at once, after the entry was frozen. Later runs repeat that result.

  With every tape word fetched, as the published scorer would count, the energy is 0.033 mJ.
