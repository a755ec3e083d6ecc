version: 1
schedule: live-80.ir
description: >-
  Made by: rung optimise live.rung -p reach=4 -p slack=3 -p pairs=9 -p second_pairs=4 -p triples=0
  --steps 10000000 --chains 1 -o live-80.ir
task: sparse_parity
band: 80%
authors: [the rung project]
