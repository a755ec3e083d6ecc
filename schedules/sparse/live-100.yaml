version: 1
schedule: live-100.ir
description: >-
  Made by: rung optimise live.rung
  --steps 10000000 --chains 1 -o live-100.ir
task: sparse_parity
band: 100%
authors: [the rung project]
