version: 1
name: tiled-medium-12
schedule: medium-12.rung
task: mnist_medium
band: 12%
draws: official
seeds: 20270301..20270312
authors: [the rung project]
description: >
  Linear discriminant analysis of 28 pixels, cut to 6 bits and stood upright.

  It learns from 800 of the 10,000 training images.

  It has the settings of ../medium-12.yaml, and nothing was tuned again. On direct draws of the pilot seeds 2000..2100
  the mean is 88.53%, with a standard deviation of 0.47 points; the band plus three standard errors of an 11-draw mean
  is 88.43%.

  The entry was frozen before any test result on its seeds was seen. They were then judged once, with official draws.
  Later runs repeat that result.
