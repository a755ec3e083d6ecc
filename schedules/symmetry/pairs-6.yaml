version: 1
schedule: pairs.rung
task: six.task.yaml
parameters: {n: 6}
authors: [the rung project]
description: Compares the bits pair by pair.
