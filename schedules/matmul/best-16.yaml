version: 1
schedule: best-16.ir
description: >-
  Made by: rung optimise tiles.rung --steps 60000000 --chains 1 -o best-16.ir
task: matmul
authors: [the rung project]
