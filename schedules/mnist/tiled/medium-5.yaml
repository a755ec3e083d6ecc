version: 1
name: tiled-medium-5
schedule: medium-5.rung
task: mnist_medium
band: 5%
draws: official
seeds: 20270301..20270312
authors: [the rung project]
description: >
  Edge features of the digit cut to 6 bits and stood upright, and a linear classifier.

  It learns from 5,000 of the 10,000 training images.

  Settings were chosen on 40 pilot draws. A version with six rounds then gave 95.22% on the pilot seeds 2000..2100,
  which was close, so a seventh was added. On direct draws of the further pilot seeds 2100..2200 the mean is 95.26%,
  with a standard deviation of 0.21 points; the band plus three standard errors of an 11-draw mean is 95.19%.

  The entry was frozen before any test result on its seeds was seen. They were then judged once, with official draws.
  Later runs repeat that result.
