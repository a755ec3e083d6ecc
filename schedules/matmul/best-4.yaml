version: 1
schedule: best-4.ir
description: >-
  Made by: rung optimise ../examples/naive.rung -p n=4 --steps 20000000 --chains 1 --seed 11 -o best-4.ir
task: matmul
authors: [the rung project]
