version: 1
schedule: live-60.ir
description: >-
  Made by: rung optimise live.rung -p reach=3 -p slack=3 -p pairs=5 -p second_pairs=0 -p triples=0
  --steps 10000000 --chains 1 -o live-60.ir
task: sparse_parity
band: 60%
authors: [the rung project]
