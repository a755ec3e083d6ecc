version: 1
name: tiled-small
schedule: small.rung
task: mnist_small
band: 67%
draws: official
seeds: 20270301..20270312
authors: [the rung project]
description: >
  Quadratic discriminant analysis of eight pixels.

  It learns from 560 of the 1,000 training images.

  It has the settings of ../small.yaml, and nothing was tuned again. On direct draws of the pilot seeds 2000..2500 the
  mean is 68.93%, with a standard deviation of 1.68 points; the band plus three standard errors of an 11-draw mean
  is 68.52%.

  The entry was frozen before any test result on its seeds was seen. They were then judged once, with official draws.
  Later runs repeat that result.
