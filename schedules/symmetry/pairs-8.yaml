version: 1
schedule: pairs.rung
task: eight.task.yaml
parameters: {n: 8}
authors: [the rung project]
description: Compares the bits pair by pair.
