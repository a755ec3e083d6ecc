version: 1
name: tiled-original
schedule: original.rung
task: mnist_original
authors: [the rung project]
description: >
  Edge features of pixels cut to 3 bits, a linear classifier, and a quadratic one for the closest calls.

  It learns from 16,000 of the first 36,000 training images. Three in four are from even positions, which proved harder.

  Settings were chosen on training images held out from learning, in several hundred trials. In 24 runs that each
  started at another place in the training set, and labelled 10,000 images beyond those read, the mean is 99.17% and the
  least 99.00%. The same images guided the settings, so that mean is a little high.

  The schedule was frozen, and then judged on the test set once. Later runs repeat that result. It shares its features
  and its rule of learning with ../original.yaml, which says how often that method had met the test set.
